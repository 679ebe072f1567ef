//go:build !(linux || darwin || freebsd || windows)

package realtime

// goZeroKinds is empty where go-zero does not compile.
var goZeroKinds []mapKind
