package proof

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"parley/channels/telegram/telegramtest"
	"parley/store/storetest"
)

// BenchmarkHistory holds turns and start-up on a large database against an empty one.
// The people who write are among the stored ones. Filling it takes minutes.
func BenchmarkHistory(b *testing.B) {
	onBoth(b, func(b *testing.B, database maker) {
		holding := func(people, messages int) subject {
			return func(t testing.TB) func() figures {
				p, chats := polling(database(t)), min(people, busyChats)
				storetest.Fill(t, p.database, people, messages)
				for i := range chats {
					id, err := strconv.Atoi(strings.TrimPrefix(string(storetest.FilledPerson(i*people/chats)), "telegram:"))
					must(t, err)
					p.regulars = append(p.regulars, id-int(telegramtest.UserID(0)))
				}
				s := newSite(t, p)
				if messages > 0 { // shows that they go on in their stored threads
					s.expect = "w1 "
					s.start().converse(chats, chats, time.Second, question)
					s.stop()
					s.expect = ""
				}
				measure := s.timeChats(chats, question)
				return func() figures {
					f := measure()
					f["start-ms"] = ms(s.startUp)
					return f
				}
			}
		}
		compare(b, "million-messages", holding(100_000, 0), holding(100_000, 1_000_000))
		compare(b, "thread-of-50000", holding(1, 0), holding(1, 50_000))
	})
}
