// The dashboard's bundle, as two strings that end in a zero.
  .section .rodata
  .globl rafter_page_script, rafter_page_style
rafter_page_script:
  .incbin "main.js"
  .byte 0
rafter_page_style:
  .incbin "main.css"
  .byte 0
  .section .note.GNU-stack, "", %progbits
