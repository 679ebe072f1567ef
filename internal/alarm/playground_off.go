//go:build !faketime

package alarm

const playground = false
