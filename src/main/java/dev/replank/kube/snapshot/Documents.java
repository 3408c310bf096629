package dev.replank.kube.snapshot;

import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SequenceWriter;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cluster.Kind;
import dev.replank.kube.codec.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/** Finds the objects in documents. A List's items are passed on one at a time, so that it is never whole in memory. */
record Documents(
        DumpText text, DumpContents contents, @Nullable Kind implied) {
    private static final String LIST = "List";

    void read(Tokens tokens) throws IOException {
        JsonToken first = tokens.next();
        if (implied != null) {
            contents.addList(implied.title(), "", false);
            if (first == JsonToken.VALUE_NULL) {
                return;
            }
        }
        if (first == JsonToken.START_ARRAY) {
            // As jq '.items' leaves it.
            for (JsonToken token = tokens.next(); token != JsonToken.END_ARRAY; token = tokens.next()) {
                document(token, tokens);
            }
        } else {
            document(first, tokens);
        }
    }

    private void document(JsonToken first, Tokens tokens) throws IOException {
        if (first != JsonToken.START_OBJECT) {
            throw notAnObject(tokens.line());
        }
        Document document = new Document(tokens.line());
        while (tokens.next() == JsonToken.FIELD_NAME) {
            String key = tokens.key();
            // Only a repeated key shows where one YAML output was appended to another.
            if (document.fields.has(key)) {
                document.finish(tokens.line());
                document = new Document(tokens.line());
            }
            document.field(key, tokens);
        }
        document.finish(tokens.line());
    }

    private static MalformedDump notAnObject(long line) {
        return new MalformedDump(line, "this is not a Kubernetes object. " + MalformedDump.WHAT_TO_GIVE);
    }

    private static String kindOf(JsonNode object) {
        return object.path("kind").asText("");
    }

    /** One List or single object. kubectl sorts the keys, so a List's kind comes after its items. */
    private final class Document {
        private final ObjectNode fields = Json.object();
        private final PendingItems untyped = new PendingItems();
        private final long line;
        private boolean empty = true;

        Document(long line) {
            this.line = line;
        }

        void field(String key, Tokens tokens) throws IOException {
            JsonToken value = tokens.next();
            if (key.equals("items") && value == JsonToken.START_ARRAY && (!fields.has("kind") || isList())) {
                fields.putArray(key);
                while (tokens.next() != JsonToken.END_ARRAY) {
                    long at = tokens.line();
                    empty = false;
                    item(tokens.item(isList() ? itemKind() : ""), at);
                    text.nextObject();
                }
                return;
            }
            long at = tokens.line();
            fields.set(key, tokens.tree());
            if (key.equals(SnapshotHeader.KEY)) {
                contents.add(SnapshotHeader.read(fields.path(key), at));
            }
        }

        void finish(long lastLine) throws IOException {
            text.nextObject();
            contents.count(line);
            if (implied != null && !fields.has("kind")) {
                fields.put("kind", implied.title() + (fields.has("items") ? LIST : ""));
            }
            // A support bundle has the server's version under "info".
            JsonNode version = fields.path(fields.has("serverVersion") ? "serverVersion" : "info")
                    .path("gitVersion");
            boolean versions = version.isTextual() || fields.has("clientVersion") || fields.has("serverVersion");
            if (versions) {
                contents.addVersion(version.asText(""));
            }
            if (isList() && fields.has("items")) {
                finishList(lastLine);
            } else if (isList()
                    || (fields.has("items") && !fields.path("metadata").has("name"))) {
                throw new MalformedDump(
                        lastLine, "the List that starts on line " + line + " is cut short. " + MalformedDump.AGAIN);
            } else if (!kindOf(fields).isEmpty() && !fields.path("metadata").isEmpty()) {
                contents.add(kindOf(fields), fields, line);
            } else if (!versions || fields.has("apiVersion")) {
                throw new MalformedDump(
                        line, "this is not a Kubernetes object, or is cut short. " + MalformedDump.WHAT_TO_GIVE);
            }
        }

        private void finishList(long lastLine) throws IOException {
            if (!fields.path("items").isArray() && !fields.path("items").isNull()) {
                throw new MalformedDump(line, "the List's items are not a list. " + MalformedDump.WHAT_TO_GIVE);
            }
            if (!fields.path("metadata").path("continue").asText("").isEmpty()) {
                throw new MalformedDump(lastLine, "this is only one page of a List. Take the dump with kubectl get.");
            }
            untyped.drain(item -> typedItem(item.json(), item.line()));
            contents.addList(itemKind(), fields.path("apiVersion").asText(""), empty);
        }

        private void item(JsonNode item, long at) throws IOException {
            contents.count(at);
            if (!item.isObject()) {
                throw notAnObject(at);
            } else if (kindOf(item).endsWith(LIST) && item.path("items").isArray()) {
                for (JsonNode inner : item.path("items")) {
                    item(inner, at);
                }
            } else if (!kindOf(item).isEmpty()) {
                contents.add(kindOf(item), item, at);
            } else if (fields.has("kind") && fields.has("apiVersion")) {
                typedItem((ObjectNode) item, at);
            } else {
                untyped.add(new Item((ObjectNode) item, at));
            }
        }

        /** The API server leaves the kind out of the items of a typed list, such as a PodList. */
        private void typedItem(ObjectNode item, long at) throws MalformedDump {
            if (itemKind().isEmpty()) {
                throw new MalformedDump(at, "this item has no kind. Add it, or take the dump again.");
            }
            item.putIfAbsent("apiVersion", fields.path("apiVersion"));
            contents.add(itemKind(), item, at);
        }

        private boolean isList() {
            return kindOf(fields).endsWith(LIST) && !fields.path("metadata").has("name");
        }

        private String itemKind() {
            String kind = kindOf(fields);
            return kind.substring(0, kind.length() - LIST.length());
        }
    }

    private record Item(ObjectNode json, long line) {}

    /** Items whose List has yet to give their kind. They wait compressed: as trees they would not fit in memory. */
    private static final class PendingItems {
        private static final ObjectMapper JSON = new ObjectMapper();

        private final ByteArrayOutputStream packed = new ByteArrayOutputStream();
        private @Nullable SequenceWriter packer;

        void add(Item item) throws IOException {
            if (packer == null) {
                packer = JSON.writer().writeValues(new DeflaterOutputStream(packed));
            }
            packer.write(item);
        }

        /** Call once, after the last item. */
        void drain(IOConsumer<Item> consumer) throws IOException {
            if (packer != null) {
                packer.close();
                var unpacked = new InflaterInputStream(new ByteArrayInputStream(packed.toByteArray()));
                try (var items = JSON.readerFor(Item.class).<Item>readValues(unpacked)) {
                    while (items.hasNextValue()) {
                        consumer.accept(items.nextValue());
                    }
                }
            }
        }
    }
}
