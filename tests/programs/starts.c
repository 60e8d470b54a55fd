// Starts itself again in the way that its argument names, and then says what it finds.
#include <elf.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int pidfd_spawn(int* child, const char* path, const void* actions, const void* attributes,
                char* const* arguments, char* const* environment);

// As a kernel without checkpoint and restore does.
static int refuse_new_layouts(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_prctl, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, PR_SET_MM, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  const struct sock_fprog rules = {sizeof steps / sizeof *steps, steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &rules);
}

static void tell(void) {
  char line[4096];
  FILE* maps = fopen("/proc/self/maps", "re");
  int is_sampled = 0;
  while (fgets(line, sizeof line, maps) != NULL)
    is_sampled |= strstr(line, "rafter-sampler") != NULL;
  fclose(maps);
  puts(is_sampled ? "sampled" : "alone");
  Elf64_auxv_t saved[64] = {0};
  const int get_auxv = 0x41555856;
  prctl(get_auxv, saved, sizeof saved, 0, 0);
  for (const Elf64_auxv_t* each = saved; each->a_type != AT_NULL; ++each) {
    if (each->a_type == AT_EXECFN) puts((const char*)each->a_un.a_val);
  }
}

int main(int count, char** words) {
  if (count == 1) {
    tell();
    return 0;
  }
  char* again[] = {words[0], NULL};
  char* nothing[] = {NULL};
  if (strcmp(words[1], "fexecve") == 0)
    fexecve(open(words[0], O_RDONLY | O_CLOEXEC), again, nothing);
  if (strcmp(words[1], "execveat") == 0)
    execveat(open("/", O_PATH), words[0] + 1, again, nothing, 0);
  if (strcmp(words[1], "confined") == 0 && refuse_new_layouts() == 0) execv(words[0], again);
  int child = 0;
  if (strcmp(words[1], "pidfd_spawn") == 0)
    pidfd_spawn(&child, words[0], NULL, NULL, again, nothing);
  return wait(NULL) < 0;
}
