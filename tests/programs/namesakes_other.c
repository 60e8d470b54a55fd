static __attribute__((noipa)) void step(long millions) {
  double product = 0;
  for (long i = 0; i < millions * 1000000; ++i) __asm__ volatile("mulsd %0, %0" : "+x"(product));
}

void other_file(long millions) { step(millions); }
