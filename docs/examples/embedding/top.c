/* Prints the three targets of an access log that send the most bytes. */
#include <moonsift.h>
#include <stdio.h>

int main(int argc, char **argv) {
    moonsift *sift = moonsift_open(0);
    if (!sift)
        return 2;
    moonsift_set(sift, "by", "target");
    moonsift_set(sift, "show", "sum(bytes) as sent");
    moonsift_set(sift, "limit", "3");
    for (int i = 1; i < argc; i++)
        moonsift_add_input(sift, argv[i]);

    int code = moonsift_run(sift, "top");
    if (code != MOONSIFT_OK)
        fprintf(stderr, "%s\n", moonsift_error(sift));

    size_t rows;
    moonsift_rows(sift, "top", &rows);
    for (size_t row = 0; row < rows; row++) {
        moonsift_value target, sent;
        moonsift_cell(sift, "top", row, "target", &target);
        moonsift_cell(sift, "top", row, "sent", &sent);
        printf("%.0f %s\n", sent.number, target.text);
    }
    moonsift_close(sift);
    return code == MOONSIFT_OK ? 0 : 2;
}
