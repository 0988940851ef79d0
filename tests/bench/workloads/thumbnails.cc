/* Drives Asio's thread pool and the stb image libraries: four threads encode, decode and shrink
 * JPEG pictures, and a strand adds up the results. The argument is the number of pictures. */
#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <cstdio>
#include <cstdlib>
#include <string>

/* The analyzer would follow calls into the libraries, and report on them. */
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#define STBI_ONLY_JPEG
#define STBI_NO_SIMD
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

enum {
    THREADS = 4,
    SIDE = 96,
    THUMBNAIL_SIDE = 32,
    CHANNELS = 3
};

static void append(void *file, void *bytes, int size)
{
    static_cast<std::string *>(file)->append(static_cast<char *>(bytes), size);
}

static std::string jpeg_of(const unsigned char *pixels, int side)
{
    std::string file;
    stbi_write_jpg_to_func(append, &file, side, side, CHANNELS, pixels, 85);
    return file;
}

static std::string picture(unsigned seed)
{
    unsigned char pixels[SIDE * SIDE * CHANNELS];
    for (unsigned at = 0; at < sizeof pixels; at++) {
        unsigned x = at / CHANNELS % SIDE, y = at / CHANNELS / SIDE;
        pixels[at] =
            (x * x + y * y * (seed % 5 + 1)) / (8 + at % CHANNELS * 9) + (x * y ^ seed) % 24;
    }
    return jpeg_of(pixels, SIDE);
}

static std::string thumbnail_of(const std::string &file)
{
    int width, height;
    unsigned char *pixels =
        stbi_load_from_memory(reinterpret_cast<const unsigned char *>(file.data()),
                              static_cast<int>(file.size()), &width, &height, nullptr, CHANNELS);
    unsigned char small[THUMBNAIL_SIDE * THUMBNAIL_SIDE * CHANNELS];
    if (!pixels || !stbir_resize_uint8_srgb(pixels, width, height, 0, small, THUMBNAIL_SIDE,
                                            THUMBNAIL_SIDE, 0, CHANNELS, -1, 0))
        abort();
    stbi_image_free(pixels);
    return jpeg_of(small, THUMBNAIL_SIDE);
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): a throw should end the run.
{
    long pictures = argc > 1 ? strtol(argv[1], nullptr, 10) : 1;
    asio::thread_pool pool(THREADS);
    auto tally = asio::make_strand(pool);
    size_t written = 0;
    for (long number = 0; number < pictures; number++)
        asio::post(pool, [&, number] {
            size_t size = thumbnail_of(picture(number)).size();
            asio::post(tally, [&, size] { written += size; });
        });
    pool.join();
    printf("%zu\n", written);
    return 0;
}
