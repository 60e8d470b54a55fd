// The tutorial's program: blurs a picture again and again. Each -DSTEP=N takes one more piece of
// advice.
#include <stdio.h>
#include <stdlib.h>

#ifndef STEP
#define STEP 0
#endif

enum { size = 3000, frames = 12 };

static void blur_across(float* restrict out, const float* restrict in) {
  for (long y = 0; y < size; ++y) {
    for (long at = y * size + 1; at < (y + 1) * size - 1; ++at)
      out[at] = 0.5F * in[at] + 0.25F * (in[at - 1] + in[at + 1]);
  }
}

// Each pixel keeps a part of the one above it.
static void fade_down(float* image) {
#if STEP < 1
  for (long x = 0; x < size; ++x) {
    for (long at = size + x; at < (long)size * size; at += size)
      image[at] = 0.75F * image[at] + 0.25F * image[at - size];
  }
#else
  for (long at = size; at < (long)size * size; ++at)
    image[at] = 0.75F * image[at] + 0.25F * image[at - size];
#endif
}

int main(void) {
  float* picture = malloc(sizeof(float) * size * size);
  for (long at = 0; at < (long)size * size; ++at) picture[at] = (float)(at % 251);
  float* blurred = NULL;
  double brightness = 0;
  for (int frame = 0; frame < frames; ++frame) {
    if (STEP < 2 || frame == 0) {
      free(blurred);
      blurred = calloc((size_t)size * size, sizeof(float));
    }
    blur_across(blurred, picture);
    fade_down(blurred);
    brightness += blurred[(long)size * size / 2 + 7 + frame];
  }
  printf("%.3f\n", brightness / frames);
  free(blurred);
  free(picture);
  return 0;
}
