//go:build !unix

package main

import "os"

func peak(*os.ProcessState) int { return 0 }
