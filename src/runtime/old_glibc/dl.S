.irp name, dlopen, dlsym, dlerror, dladdr1
.globl \name
.type \name, @function
\name: ret
.endr
