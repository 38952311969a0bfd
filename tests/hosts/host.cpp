// Prints a log's ranking as CSV, from C++.
#include <iostream>
#include <memory>
#include <moonsift.h>
#include <string>

int main(int, char **argv) {
    std::unique_ptr<moonsift, decltype(&moonsift_close)> sift(moonsift_open(0), moonsift_close);
    std::string text;
    moonsift_writer append = [](void *string, const char *bytes, size_t length) {
        static_cast<std::string *>(string)->append(bytes, length);
        return 0;
    };
    int failed = moonsift_add_input(sift.get(), argv[1]) || moonsift_run(sift.get(), nullptr) ||
                 moonsift_render(sift.get(), "csv", append, &text);
    std::cout << text;
    return failed;
}
