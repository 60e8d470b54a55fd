// Code that appears, changes and goes while the program runs.
#include <dlfcn.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hazard.h"

enum { page = 4096, everything = PROT_READ | PROT_WRITE | PROT_EXEC };

static char* map(void* where, int protection, int flags, int file) {
  char* memory = mmap(where, page, protection, flags, file, 0);
  REQUIRE(memory != MAP_FAILED);
  return memory;
}

// mov eax, VALUE; ret
static void write_return(char* code, int value) {
  code[0] = (char)0xb8;
  memcpy(code + 1, &value, sizeof value);
  code[5] = (char)0xc3;
}

static int run(char* code) { return ((int (*)(void))(long)code)(); }

HAZARD(remapped_code) {
  char* code = map(NULL, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  for (int value = 0; value < 30; ++value) {
    write_return(code, value);
    REQUIRE(mprotect(code, page, PROT_READ | PROT_EXEC) == 0 && run(code) == value);
    if (value % 3 == 0) {
      char* elsewhere = map(NULL, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
      code = mremap(code, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere);
      REQUIRE(run(code) == value);
    }
    if (value % 2 == 0)
      map(code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
    REQUIRE(mprotect(code, page, PROT_READ | PROT_WRITE) == 0);
  }
  work();
}

HAZARD(writable_code) {
  char* code = map(NULL, everything, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  for (int value = 0; value < 100; ++value) {
    write_return(code, value);
    REQUIRE(run(code) == value);
  }
  // inc dword [rip + 1], which is the constant of the next instruction
  static const unsigned char increment[] = {0xff, 0x05, 1, 0, 0, 0};
  memcpy(code + 64, increment, sizeof increment);
  write_return(code + 70, 0);
  for (int value = 1; value < 10; ++value) REQUIRE(run(code + 64) == value);
  work();
}

static volatile int making_code = 1;

static void* work_meanwhile(void* result) {
  for (int round = 0; round < 1000; ++round) work();
  while (making_code) continue;
  return result;
}

static void* wait_meanwhile(void* ends) {
  char byte = 0;
  work();
  REQUIRE(read(*(int*)ends, &byte, 1) == 1);
  work();
  return ends;
}

// Far more code is made and dropped than is kept. Each piece does 100 FLOPs.
static void make_code(int pieces) {
  static const unsigned char add[] = {0xf2, 0x0f, 0x58, 0xc0};  // addsd xmm0, xmm0
  char* code = map(NULL, everything, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  for (int index = 0; index < 100; ++index) memcpy(code + sizeof add * index, add, sizeof add);
  int ends[2];
  pthread_t threads[2];
  REQUIRE(pipe(ends) == 0 && pthread_create(&threads[0], NULL, work_meanwhile, NULL) == 0);
  REQUIRE(pthread_create(&threads[1], NULL, wait_meanwhile, ends) == 0);
  for (int value = 0; value < pieces; ++value) {
    write_return(code + sizeof add * 100, value);
    REQUIRE(run(code) == value);
  }
  making_code = 0;
  REQUIRE(write(ends[1], "", 1) == 1);
  REQUIRE(pthread_join(threads[0], NULL) == 0 && pthread_join(threads[1], NULL) == 0);
}

HAZARD(much_code) { make_code(6000); }
HAZARD(ten_times_the_code) { make_code(60000); }

// Alignment checks are on while new code is translated and entered.
HAZARD(alignment_checks) {
  // pushf; or dword [rsp], AC; popf; jmp +1; nop; pushf; xor dword [rsp], AC; popf
  static const unsigned char toggle[] = {0x9c, 0x81, 0x0c, 0x24, 0,    0, 4, 0, 0x9d, 0xeb, 1,
                                         0x90, 0x9c, 0x81, 0x34, 0x24, 0, 0, 4, 0,    0x9d};
  char* code = map(NULL, everything, MAP_PRIVATE | MAP_ANONYMOUS, -1) + 1;
  memcpy(code, toggle, sizeof toggle);
  write_return(code + sizeof toggle, 7);
  REQUIRE(run(code) == 7);
  work();
}

HAZARD(aliased_code) {
  const int file = memfd_create("code", 0);
  REQUIRE(ftruncate(file, page) == 0);
  char* written = map(NULL, PROT_READ | PROT_WRITE, MAP_SHARED, file);
  char* code = map(NULL, PROT_READ | PROT_EXEC, MAP_SHARED, file);
  for (int value = 0; value < 100; ++value) {
    write_return(written, value);
    REQUIRE(run(code) == value);
  }
  work();
}

#ifndef STATIC
HAZARD(libraries) {
  char folder[4096];
  snprintf(folder, sizeof folder, "%s", program_arguments[0]);
  dirname(folder);
  for (int round = 0; round < 6; ++round) {
    char path[4200];
    snprintf(path, sizeof path, "%s/libplugin%d.so", folder, 1 + round % 2);
    void* library = dlopen(path, RTLD_NOW);
    REQUIRE(library != NULL && run(dlsym(library, "answer")) == 11 * (1 + round % 2));
    dlclose(library);
  }
  work();
}
#endif

// A VEX instruction of AVX-VNNI-INT8, which the decoder does not know.
HAZARD(new_instruction) {
  __asm__ volatile(".byte 0xc4, 0xe2, 0x73, 0x50, 0xc2" : : : "xmm0");
  work();
}
