//go:build !unix

package interrupt

import "os"

// A process cannot signal itself here, which leaves only the pause in Settle.
var marker os.Signal

func awaitSignals() {}
