package precise

// WakeUps counts the wake-ups of all the shards.
func WakeUps() (n int) {
	for i := range shards {
		s := &shards[i]
		s.mu.Lock()
		for k := range s.slots {
			if s.slots[k].Load() != 0 {
				n++
			}
		}
		if s.wakeUps != nil {
			n += s.wakeUps.Len()
		}
		s.mu.Unlock()
	}
	return n
}

// TableShards is the number of shards in a table.
const TableShards = tableShards

// SetShardLimit lowers the limit of each of a new table's shards.
func (t *Table[K, V]) SetShardLimit(n int) {
	for i := range t.shards {
		t.shards[i].limit = n
	}
}
