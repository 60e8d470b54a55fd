// Generates two functions, and names them in the way that the argument says.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// addsd xmm0, xmm0; dec rdi; jnz to the start; ret
static const unsigned char loop[] = {0xf2, 0x0f, 0x58, 0xc0, 0x48, 0xff, 0xcf, 0x75, 0xf7, 0xc3};

static void put(FILE* file, uint64_t number, size_t bytes) { fwrite(&number, bytes, 1, file); }

static void begin_record(FILE* file, int kind, size_t bytes) {
  put(file, kind, 4);
  put(file, 16 + bytes, 4);
  put(file, 0, 8);
}

static void dump(FILE* file, const unsigned char* code, const char* name, int line) {
  static const char source[] = "/work/model.jl";
  begin_record(file, 2, 32 + sizeof source);
  put(file, (uintptr_t)code, 8);
  put(file, 1, 8);
  put(file, (uintptr_t)code + 0x40, 8);
  put(file, line, 8);
  fwrite(source, sizeof source, 1, file);
  begin_record(file, 0, 40 + strlen(name) + 1 + sizeof loop);
  const uint64_t fields[] = {getpid(), (uintptr_t)code, (uintptr_t)code, sizeof loop, line};
  fwrite(fields, sizeof fields, 1, file);
  fwrite(name, strlen(name) + 1, 1, file);
  fwrite(code, sizeof loop, 1, file);
}

int main(int count, char** words) {
  unsigned char* code =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, loop, sizeof loop);
  memcpy(code + 64, loop, sizeof loop);
  char path[64] = "";
  if (strcmp(words[count - 1], "map") == 0) {
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE* file = fopen(path, "w");
    fprintf(file, "%p a JS:*smooth /work/my model.js:7:19\nno entry\n", code);
    fprintf(file, "%lx a JS:^sum file:///work/model.js:9:3\n", (uintptr_t)code + 64);
    fclose(file);
  } else if (strcmp(words[count - 1], "dump") == 0) {
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    FILE* file = fopen(path, "w+");
    const uint32_t head[10] = {0x4a695444, 1, sizeof head, 62, 0, getpid()};
    fwrite(head, sizeof head, 1, file);
    dump(file, code, "julia_smooth_12", 7);
    dump(file, code + 64, "julia_sum_13", 9);
    fflush(file);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
      return 1;
  }
  printf("%s", path);
  ((void (*)(long, double))code)(60000000, 0);
  ((void (*)(long, double))(code + 64))(30000000, 0);
  return 0;
}
