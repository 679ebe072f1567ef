package core

import "math/bits"

// shortSort is the most items that are left to insertion sort.
const shortSort = 16

// A sorter has the buckets to sort items by time: two for each item.
type sorter []uint16

// sort puts src in order into dst, which is as long, and spoils src. It is stable. A
// counting sort on the leading bits that differ puts each item near its place, and an
// insertion sort finishes. It reports whether any items may be tied.
func (s sorter) sort(dst, src []item) (tied bool) {
	if len(src) > shortSort {
		s.distribute(dst, src)
	} else {
		copy(dst, src)
	}
	for i := 1; i < len(dst); i++ {
		if it := dst[i]; it.at <= dst[i-1].at {
			j := i
			for ; j > 0 && dst[j-1].at > it.at; j-- {
				dst[j] = dst[j-1]
			}
			dst[j], tied = it, tied || j > 0 && dst[j-1].at == it.at
		}
	}
	return tied
}

// distribute copies src to dst so that no item is more than shortSort from its place.
func (s sorter) distribute(dst, src []item) {
	ordered := 1
	for ordered < len(src) && src[ordered-1].at <= src[ordered].at {
		ordered++
	}
	if ordered == len(src) {
		copy(dst, src)
		return
	}
	lo, hi := src[0].at, src[ordered-1].at
	for _, it := range src[ordered:] {
		lo, hi = min(lo, it.at), max(hi, it.at)
	}
	shift := uint(max(bits.Len64(hi-lo)-bits.Len(uint(len(src))), 0)) % 64
	buckets := s[:(hi-lo)>>shift+1]
	clear(buckets)
	for _, it := range src {
		buckets[(it.at-lo)>>shift]++
	}
	var total, sizes uint16
	for i, n := range buckets {
		buckets[i], total, sizes = total, total+n, sizes|n
	}
	for _, it := range src {
		next := &buckets[(it.at-lo)>>shift]
		dst[*next] = it
		*next++
	}
	if sizes < shortSort { // no bucket is larger than the OR of their sizes
		return
	}
	for i, j := 0, 0; i < len(dst); i = j {
		for j < len(dst) && (dst[j].at-lo)>>shift == (dst[i].at-lo)>>shift {
			j++
		}
		if j-i > shortSort {
			copy(src, dst[i:j])
			s.distribute(dst[i:j], src[:j-i])
		}
	}
}
