// LLVM's archives call this, to name temporary files. It is all that they need of glibc 2.36, so with it defined here
// the plugin that holds them also loads on Ubuntu 22.04.
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

uint32_t arc4random(void) {
  uint32_t number = 0;
  return getrandom(&number, sizeof number, 0) < 0 ? 0 : number;
}
