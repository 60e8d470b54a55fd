.irp name, pthread_create, pthread_detach, pthread_sigmask, pthread_once, pthread_key_create, __pthread_key_create, pthread_setspecific, pthread_mutex_trylock
.globl \name
.type \name, @function
\name: ret
.endr
