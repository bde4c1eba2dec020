// What the runners share: failing, timing and reading inputs. Include it first.
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef DIE_PREFIX
#define DIE_PREFIX ""
#endif
#define DIE(...) (fprintf(stderr, DIE_PREFIX __VA_ARGS__), fputc('\n', stderr), exit(2))

typedef struct { void *data; size_t size; } Bytes;

static double now_ms(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

static Bytes read_source(const char *source) {
    size_t size;
    if (sscanf(source, "zeros:%zu", &size) == 1) return (Bytes){calloc(size, 1), size};
    FILE *file = fopen(source, "rb");
    if (!file || fseek(file, 0, SEEK_END)) DIE("can't read %s", source);
    size = ftell(file);
    rewind(file);
    void *data = malloc(size);
    if (fread(data, 1, size, file) != size) DIE("can't read %s", source);
    fclose(file);
    return (Bytes){data, size};
}
