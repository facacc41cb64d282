// Package coldstart holds the garbage collector off while the program's packages are initialised. What they allocate
// nearly all stays in use, so collecting then only delays each command.
//
// Go initialises packages in the order of their paths, as far as imports allow. This one imports nothing of ours, and so comes early.
package coldstart

import "runtime/debug"

var percent = debug.SetGCPercent(-1)

// End lets the collector run as GOGC says.
func End() { debug.SetGCPercent(percent) }
