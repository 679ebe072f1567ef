//go:build faketime

package alarm

const playground = true
