#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hazard.h"

__asm__(
    ".text\n.globl add_many\n.type add_many, @function\nadd_many:\n.cfi_startproc\n"
    "  xorpd %xmm0, %xmm0\n"
    "1: addsd %xmm0, %xmm0\n  dec %rdi\n  jnz 1b\n  ret\n"
    ".cfi_endproc\n.size add_many, .-add_many");

char** program_arguments;
static struct {
  const char* name;
  void (*run)(void);
} hazards[64];
static int count;

void work(void) { add_many(1000); }

void require(int condition, const char* text, int line) {
  if (condition) return;
  fprintf(stderr, "line %d: %s\n", line, text);
  _exit(1);
}

void add_hazard(const char* name, void (*run)(void)) {
  hazards[count].name = name;
  hazards[count++].run = run;
}

int status_of(int child) {
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

// Until Rafter is about to attach, or has, and for so many microseconds more.
static void await_rafter(const char* moment, long microseconds) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  close(creat("ready", 0644));
  for (int has_come = 0; !has_come && access("released", F_OK) != 0; usleep(100)) {
    char status[4096] = {0};
    const int file = open("/proc/self/status", O_RDONLY);
    REQUIRE(read(file, status, sizeof status - 1) > 0 && close(file) == 0);
    const unsigned long caught = strtoul(strstr(status, "SigCgt:") + 7, NULL, 16);
    has_come = strcmp(moment, "before") == 0 ? strstr(status, "Threads:\t1\n") == NULL
                                             : (caught >> (SIGTRAP - 1) & 1) != 0;
  }
  usleep(microseconds);
}

int main(int words, char** arguments) {
  program_arguments = arguments;
  setvbuf(stdout, NULL, _IONBF, 0);
  for (int index = 0; words > 1 && index < count; ++index) {
    if (strcmp(hazards[index].name, arguments[1]) != 0) continue;
    if (words == 3) take_gs();
    if (words == 4) await_rafter(arguments[2], strtol(arguments[3], NULL, 10));
    hazards[index].run();
    printf("%s holds\n", arguments[1]);
    return 0;
  }
  return 2;
}
