//go:build !(linux || darwin || freebsd || windows)

package wheel

// goZero is empty where go-zero does not compile.
var goZero []impl
