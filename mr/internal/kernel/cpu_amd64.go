package kernel

import "golang.org/x/sys/cpu"

// Available lists the kernels that this processor runs, slowest first.
func Available() []Kernel {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT || !x.HasAES:
		return []Kernel{Portable}
	case !x.HasAVX512BW || !x.HasAVX512VL || !x.HasAVX512DQ || !x.HasAVX512VBMI || !x.HasAVX512VBMI2 ||
		!x.HasAVX512VAES || !x.HasAVX512VPCLMULQDQ:
		return []Kernel{Portable, AVX2}
	}
	return []Kernel{Portable, AVX2, AVX512}
}
