//go:build cgo

package main

// libraryMemory covers the C library and what its malloc keeps of Pebble's buffers.
const libraryMemory = 4 << 20
