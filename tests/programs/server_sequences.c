// Gives the server what a restartable sequence has: an abort handler after the kernel's signature.
__asm__(".text\n .byte 0x0f, 0xb9, 0x3d\n .long 0x53053053\n abort_handler: ret\n");
