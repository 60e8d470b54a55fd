// Starts the bundle's Rafter under the bundle's own dynamic loader. A shell would change the
// environment that the recorded program gets, and so would Python. BUNDLE is the way from this
// program's folder to the bundle.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { added_words = 3, own_failure = 125 };

int main(int count, char** words) {
  char tree[PATH_MAX] = "";
  if (readlink("/proc/self/exe", tree, sizeof tree - 1) < 0) {
    perror("rafter: cannot read /proc/self/exe");
    return own_failure;
  }
  *strrchr(tree, '/') = '\0';
  const char* inherited = getenv("LD_LIBRARY_PATH");
  char** command = (char**)calloc(count + added_words + 1, sizeof *command);
  if (command != NULL && asprintf(&command[0], "%s/" BUNDLE "/libexec/ld.so", tree) > 0 &&
      asprintf(&command[2], "$ORIGIN/../lib/bundled%s%s",
               inherited != NULL && *inherited != '\0' ? ":" : "",
               inherited != NULL ? inherited : "") > 0 &&
      asprintf(&command[3], "%s/" BUNDLE "/libexec/rafter", tree) > 0) {
    command[1] = "--library-path";
    for (int index = 1; index < count; ++index) command[added_words + index] = words[index];
    execv(command[0], command);
  }
  perror("rafter: cannot start bin/" BUNDLE "/libexec/ld.so");
  free((void*)command);
  return own_failure;
}
