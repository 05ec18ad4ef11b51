package kernel

//go:generate go -C gen run ./fold -out ../fold_amd64.s -stubs ../fold_stubs_amd64.go -pkg kernel

// FoldLen is the size of a residue.
const FoldLen = 256

// Fold replaces a residue, followed by the first n bytes of data, by a residue that leaves the same
// remainder in a division by some polynomial of degree 64. The bits are reflected, as in a CRC. Powers
// holds the remainders of x²¹¹¹ and x²⁰⁴⁷. A kernel that cannot multiply without carries takes no bytes.
func (k Kernel) Fold(residue *[FoldLen]byte, data []byte, powers *[2]uint64) (n int) {
	return k.fold(residue, data[:len(data)&^(FoldLen-1)], powers)
}
