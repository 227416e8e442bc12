// Allocations that are freed together. Each starts with a pointer to the one before.
#include <stdlib.h>

#include "internal.h"

enum { OVERHEAD = sizeof(void *) + CACHE_LINE };

void *arena_take(Arena *arena, size_t count, size_t size) {
    bool fits = !arena->failed && count <= (PTRDIFF_MAX - OVERHEAD) / size;
    void **block = fits ? malloc(count * size + OVERHEAD) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    *block = arena->latest;
    arena->latest = block;
    char *start = (char *)(block + 1);
    return start + -(uintptr_t)start % CACHE_LINE;
}

void arena_free(Arena *arena) {
    for (void **block = arena->latest, **earlier; block; block = earlier) {
        earlier = *block;
        free(block);
    }
}

bool have_sizes(const ikki_tensor *tensors, const size_t *sizes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!tensors[i].data || tensors[i].bytes != sizes[i] || !sizes[i] || sizes[i] > INT32_MAX)
            return false;
    return true;
}
