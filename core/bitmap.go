package core

// RingWords is the number of words in a Bitmap.
const RingWords = RingLen / 64

// A Bitmap has one bit for each slot of a ring.
type Bitmap [RingWords]uint64

// Bitmaps has one bit for each slot of the wheel.
type Bitmaps [Levels * RingWords]uint64

// Ring returns the bits of one ring.
func (b *Bitmaps) Ring(l Level) *Bitmap { return (*Bitmap)(b[l%Levels*RingWords:]) }

// Word returns the word that holds the bit of s, at position s%64.
func (b *Bitmaps) Word(s Slot) *uint64 { return &b[s/64] }

// Set sets the bit of s.
func (b *Bitmaps) Set(s Slot) { *b.Word(s) |= 1 << (s % 64) }

// Clear clears the bit of s.
func (b *Bitmaps) Clear(s Slot) { *b.Word(s) &^= 1 << (s % 64) }

// Has reports whether the bit of s is set.
func (b *Bitmaps) Has(s Slot) bool { return *b.Word(s)&(1<<(s%64)) != 0 }
