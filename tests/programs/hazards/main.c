#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

int main(int words, char** arguments) {
  program_arguments = arguments;
  setvbuf(stdout, NULL, _IONBF, 0);
  for (int index = 0; words > 1 && index < count; ++index) {
    if (strcmp(hazards[index].name, arguments[1]) != 0) continue;
    if (words > 2) take_gs();
    hazards[index].run();
    printf("%s holds\n", arguments[1]);
    return 0;
  }
  return 2;
}
