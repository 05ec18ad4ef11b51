package kernel

// Available lists the kernels that this processor runs, slowest first.
func Available() []Kernel { return []Kernel{Portable, NEON} }
