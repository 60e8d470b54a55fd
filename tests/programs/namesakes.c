// usage: namesakes [swapped]   Two static functions of one name, which trade their shares of the
// work.
void other_file(long millions);

static __attribute__((noipa)) void step(long millions) {
  double sum = 0;
  for (long i = 0; i < millions * 1000000; ++i) __asm__ volatile("addsd %0, %0" : "+x"(sum));
}

int main(int count, char** words) {
  const int swapped = count > 1 && words[1][0] != 0;
  step(swapped ? 30 : 10);
  other_file(swapped ? 10 : 30);
}
