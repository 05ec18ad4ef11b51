// Written by hand, since the generator knows only amd64. The portable twins say
// what each loop computes. Every slice must be non-empty.

#include "textflag.h"

#define FIFTEEN V30
#define WEIGHTS V31

// WEIGHTS holds 1, 2, 4 ... 128, twice.
#define CONSTANTS \
	MOVD  $0x8040201008040201, R9 \
	VDUP  R9, WEIGHTS.D2          \
	VMOVI $15, FIFTEEN.B16

// LOOKUP replaces each byte of v by low[its low nibble] & high[its high nibble].
#define LOOKUP(v, low, high) \
	VUSHR $4, v.B16, V8.B16          \
	VAND  FIFTEEN.B16, v.B16, v.B16  \
	VTBL  V8.B16, [high.B16], V8.B16 \
	VTBL  v.B16, [low.B16], v.B16    \
	VAND  V8.B16, v.B16, v.B16

#define WEIGH(v, test, into) \
	VCMTST test.B16, v.B16, into.B16 \
	VAND   WEIGHTS.B16, into.B16, into.B16

// MASK sets a bit of r for each byte of V0 to V3 that shares a bit with test.
#define MASK(test, r) \
	WEIGH(V0, test, V4)          \
	WEIGH(V1, test, V5)          \
	WEIGH(V2, test, V6)          \
	WEIGH(V3, test, V7)          \
	VADDP V5.B16, V4.B16, V4.B16 \
	VADDP V7.B16, V6.B16, V6.B16 \
	VADDP V6.B16, V4.B16, V4.B16 \
	VADDP V4.B16, V4.B16, V4.B16 \
	VMOV  V4.D[0], r

// func classifyNEON(masks []uint64, text *byte, rows *[16]byte) bool
TEXT ·classifyNEON(SB), NOSPLIT, $0-41
	MOVD masks_base+0(FP), R0
	MOVD masks_len+8(FP), R1
	MOVD text+24(FP), R2
	MOVD rows+32(FP), R3
	CONSTANTS
	VLD1  (R3), [V16.B16]
	FMOVD R9, F17         // each row's bit, and none outside ASCII
	VMOVI $0, V18.B16     // all bytes seen
	VMOVI $255, V19.B16

block:
	VLD1.P 64(R2), [V0.B16, V1.B16, V2.B16, V3.B16]
	VORR   V1.B16, V0.B16, V4.B16
	VORR   V3.B16, V2.B16, V5.B16
	VORR   V5.B16, V4.B16, V4.B16
	VORR   V4.B16, V18.B16, V18.B16
	LOOKUP(V0, V16, V17)
	LOOKUP(V1, V16, V17)
	LOOKUP(V2, V16, V17)
	LOOKUP(V3, V16, V17)
	MASK(V19, R4)
	MOVD.P R4, 8(R0)
	SUB    $1, R1
	CBNZ   R1, block

	VMOV V18.D[0], R4
	VMOV V18.D[1], R5
	ORR  R5, R4
	TST  $0x8080808080808080, R4
	CSET NE, R4
	MOVB R4, ret+40(FP)
	RET

// MATCH sets v to the patterns that start at each of the next 16 bytes.
#define MATCH(v) \
	FMOVQ  1(R2), F9              \
	FMOVQ  2(R2), F10             \
	VLD1.P 16(R2), [v.B16]        \
	LOOKUP(v, V16, V17)           \
	LOOKUP(V9, V18, V19)          \
	LOOKUP(V10, V20, V21)         \
	VAND   V9.B16, v.B16, v.B16   \
	VAND   V10.B16, v.B16, v.B16

// func markPatternsNEON(masks []uint64, text *byte, tables *byte, twoByte uint32) uint64
TEXT ·markPatternsNEON(SB), NOSPLIT, $0-56
	MOVD  masks_base+0(FP), R0
	MOVD  masks_len+8(FP), R1
	MOVD  text+24(FP), R2
	MOVD  tables+32(FP), R3
	MOVWU twoByte+40(FP), R4
	CONSTANTS
	VLD1.P 64(R3), [V16.B16, V17.B16, V18.B16, V19.B16]
	VLD1   (R3), [V20.B16, V21.B16]
	MVN    R4, R4
	VDUP   R4, V22.B16 // the patterns of three bytes
	VMOVI  $255, V23.B16
	MOVD   $0, R7      // the carry

block:
	MATCH(V0)
	MATCH(V1)
	MATCH(V2)
	MATCH(V3)
	MASK(V23, R4)
	MASK(V22, R5)
	MOVD   (R0), R6
	ORR    R7, R6
	ORR    R4, R6
	ORR    R4<<1, R6
	ORR    R5<<2, R6
	MOVD.P R6, 8(R0)
	LSR    $63, R4, R7
	ORR    R5>>62, R7
	SUB    $1, R1
	CBNZ   R1, block

	MOVD R7, ret+48(FP)
	RET

// func prefetch(base *byte, offsets []uint64)
TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVD base+0(FP), R0
	MOVD offsets_base+8(FP), R1
	MOVD offsets_len+16(FP), R2

next:
	MOVD.P 8(R1), R3
	ADD    R0, R3
	PRFM   (R3), PLDL1KEEP
	SUB    $1, R2
	CBNZ   R2, next
	RET

// func fetch(words *int64, homes []uint32)
TEXT ·fetch(SB), NOSPLIT, $0-32
	MOVD words+0(FP), R0
	MOVD homes_base+8(FP), R1
	MOVD homes_len+16(FP), R2

next:
	MOVWU.P 4(R1), R3
	ADD     R3<<3, R0, R3
	PRFM    (R3), PLDL1KEEP
	SUB     $1, R2
	CBNZ    R2, next
	RET
