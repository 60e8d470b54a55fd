// usage: lives CASE   Programs that a second run, or an early end, gets wrong. A step is a million
// FLOPs, and each process adds the number of its steps to the file "steps".
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t asked_to_stop;

static void ask_to_stop(int number) { asked_to_stop = number; }

__attribute__((noipa)) void step(void) {
  double sum = 0;
  for (int i = 0; i < 1000000; ++i) __asm__ volatile("addsd %0, %0" : "+x"(sum));
}

int main(int count, char** words) {
  const char* name = count > 1 ? words[1] : "";
  int steps = 20;
  if (strcmp(name, "checkpoint") == 0) {
    const int signals[] = {SIGUSR1, SIGTERM, SIGXCPU};
    for (int index = 0; index < 3; ++index) signal(signals[index], ask_to_stop);
    steps = 100000;
  } else if (strcmp(name, "resume") == 0) {
    if (access("steps", F_OK) == 0) steps *= 2;
  } else if (strcmp(name, "child") == 0) {
    if (fork() == 0) usleep(50000);
  } else if (strcmp(name, "daemon") == 0) {
    if (daemon(1, 0) != 0) return 1;
    for (int waits = 0; waits < 6000 && access("go", F_OK) != 0; ++waits) usleep(10000);
  } else {
    return 2;
  }
  int done = 0;
  for (; done < steps && !asked_to_stop; ++done) {
    step();
    if (done == 10) fclose(fopen("ready", "w"));
  }
  FILE* log = fopen("steps", "a");
  fprintf(log, "%d\n", done);
  return fclose(log);
}
