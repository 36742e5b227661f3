// The console's files, as bytes of the program. Each lies between its name and its name with _end.
.macro embed name, path
  .global \name, \name\()_end
\name:
  .incbin "\path"
\name\()_end:
.endm

.section .rodata
embed console_page, "node/console/index.html"
embed console_script, "build/console/console.js"
embed console_style, "build/console/console.css"

.section .note.GNU-stack, "", %progbits
