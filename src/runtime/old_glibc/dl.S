.irp name, dlopen, dlsym, dlerror, dlclose, dladdr, dladdr1, dlinfo
.globl \name
.type \name, @function
\name: ret
.endr
