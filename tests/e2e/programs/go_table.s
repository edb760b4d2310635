/* Go 1.26's function table and module data, for one function of 16 bytes. */
	.text
	.zero 48	/* other code comes first where Go is linked with C */
text:	.zero 16
	.globl _start
_start:	.zero 16

	.section .go.buildinfo, "aw"
	.quad 0

	.section .data.rel.ro, "aw"
	.balign 8
	.quad 1, 2, 3
table:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 1, 0, 0, names - table, 0, 0, 0, index - table
names:	.asciz "main.go"
index:	.long 16, entry - index, 32
entry:	.long 16, 0

	.data
	.balign 8
	.quad table, 0	/* some other pointer to the table */
	.quad table, names
	.zero 20 * 8
	.quad text
