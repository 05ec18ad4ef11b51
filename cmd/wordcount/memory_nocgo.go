//go:build !cgo

package main

const libraryMemory = 0
