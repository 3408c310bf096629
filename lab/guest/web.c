/* The lab's application. It listens after two seconds, answers each request with its pod's name, and exits at once on
 * SIGTERM. Under the name "pause" it only waits. */
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static void quit(int number) { _exit(0); }

int main(int argc, char **argv) {
    /* Process 1 has no default handlers. */
    signal(SIGTERM, quit);
    signal(SIGPIPE, SIG_IGN);
    /* kubeadm upgrade runs "pause -v" as a Job, which must end. */
    if (argc > 1) return 0;
    while (strstr(argv[0], "pause")) pause();
    sleep(2);

    char pod[128], reply[512], request[2048];
    gethostname(pod, sizeof pod);
    int size = snprintf(reply, sizeof reply, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                        strlen(pod), pod);
    int server = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(8080)};
    struct timeval patience = {1, 0};
    if (bind(server, (void *)&address, sizeof address) || listen(server, 512)) return 1;
    for (;;) {
        int client = accept(server, 0, 0);
        if (client < 0) continue;
        setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        if (read(client, request, sizeof request) > 0) (void)!write(client, reply, size);
        close(client);
    }
}
