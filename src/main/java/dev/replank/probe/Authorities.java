package dev.replank.probe;

import dev.replank.text.BadInput;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Trusts only the certificate authorities in a PEM file. */
public final class Authorities {
    private Authorities() {}

    /** Throws {@link BadInput}, naming the flag, for a file that will not do. */
    public static SSLContext trusting(String flag, Path file) {
        try (InputStream pem = Files.newInputStream(file)) {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
                store.setCertificateEntry("authority-" + store.size(), each);
            }
            if (store.size() == 0) {
                throw new CertificateException();
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        } catch (IOException e) {
            String fault = e instanceof NoSuchFileException ? "there is no such file" : "it cannot be read";
            throw new BadInput(flag + " " + file + ": " + fault + ". Check the path.", e);
        } catch (GeneralSecurityException e) {
            throw new BadInput(flag + " " + file + ": it holds no certificate that can be read. Give a PEM file.");
        }
    }
}
