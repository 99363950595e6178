package knowledge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"parley/agent/knowledge/extract"
	"parley/store"
)

func handbook() files {
	return files{
		"policies/returns.md": `# Returns

## Refunds

We pay the money back to your card within 14 days of getting the parcel.

## Exchanges

Send the item back with the slip and name the size that you want. Refunds are not given for worn shoes.

## Damaged goods

If something arrives broken, take a photo and write to us. Say "Hi" or "Hello, good morning" and "thanks" in a reply.
`,
		"delivery.md":  "# Delivery\n\n## Times\n\nOrders are shipped on the next working day.\n\n## Abroad\n\nWe ship to the US and Canada for 20 dollars.\n",
		"Warranty.txt": "Two years from the day of purchase, for faults in making.",
		"office.html":  "<h1>Guests</h1><p>The Wi-Fi code is at the café. Müller's room is in Hauptstraße.</p><h1>Laptops</h1><p>Ask IT for one.</p>",
		"cards.md":     "# Presents\n\nA gift card is valid for a year.\n\n# Wrapping\n\nAny gift is wrapped free, with your note on a card.",
		"api.md":       "# Runs\n\nPass `threadId` to go on, and keep `api_token` secret.\n",
		"club.md":      "# What is Acme?\n\nA club for runners.\n\n# Fees\n\nAcme bills as Acme Ltd. Pay Acme at acme.example, or ask Acme for the Acme form.\n",
		"team.txt":     "Four of us are here today.",
		"de.txt":       "Die Rechnung wird per Post verschickt.",
		"es.txt":       "Las devoluciones son gratuitas.",
		"it.txt":       "Ogni prodotto ha una garanzia.",
		"ru.txt":       "Доставка заказов занимает три дня.",
		"zh.txt":       "你好。退货需要在十四天内申请，运费由我们承担。",
		"zh2.txt":      "办公室允许带猫，但是不允许带狗。",
		"ja.txt":       "こんにちは。パスワードを忘れた場合は、設定画面から再発行できます。",
		"ko.txt":       "환불은 영업일 기준 삼일 이내에 처리됩니다.",
		"th.txt":       "สามารถคืนสินค้าได้ภายในสิบสี่วัน",
	}
}

func TestQuestionsFindTheirPassage(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := indexed(t, db, handbook())
		for query, want := range map[string]string{
			"How do I get a refund?":            "policies/returns.md, Returns > Refunds",
			"Hi! Can I exchange these, please?": "policies/returns.md, Returns > Exchanges",
			"my mug broke":                      "policies/returns.md, Returns > Damaged goods",
			"When is my order shipping?":        "delivery.md, Delivery > Times",
			"do you ship to the US":             "delivery.md, Delivery > Abroad",
			"WHAT ARE THE WARRANTIES":           "Warranty.txt",
			"wifi":                              "office.html, Guests",
			"where's the cafe":                  "office.html, Guests",
			"Mu\u0308ller":                      "office.html, Guests",
			"hauptstrasse":                      "office.html, Guests",
			"Who is IT?":                        "office.html, Laptops",
			"IT":                                "office.html, Laptops",
			"Hi, who is on the team?":           "team.txt",
			"What is Acme?":                     "club.md, What is Acme?",
			"gift cards":                        "cards.md, Presents",
			"what is a thread id":               "api.md, Runs",
			"API token":                         "api.md, Runs",
			"Wo sind meine Rechnungen?":         "de.txt",
			"¿Cómo hago una devolución?":        "es.txt",
			"prodotti":                          "it.txt",
			"Когда доставка заказа?": "ru.txt",
			"请问怎么退货？":                "zh.txt",
			"猫":                      "zh2.txt",
			"ﾊﾟｽﾜｰﾄﾞを忘れました":          "ja.txt",
			"환불을 받고 싶어요":             "ko.txt",
			"คืนสินค้าอย่างไรครับ": "th.txt",
		} {
			wantFirst(t, b, query, want)
		}
	})
}

func TestSmallTalkFindsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := indexed(t, db, handbook())
		for _, query := range []string{
			"", "hi", "HI", "Hello there!", "Good morning, how are you today?", "OK thanks, have a nice day 🙂", "HOW ARE YOU",
			"What can you do?", "you're great", "hi team", "what's up", "how's it going today", "你好", "こんにちは", "?!", "zebras",
		} {
			wantSources(t, b, query)
		}
	})
}

func TestAnIDFindsItsRow(t *testing.T) {
	var rows strings.Builder
	rows.WriteString("Invoice,Amount\n")
	for n := 1000; n < 3000; n++ {
		fmt.Fprintf(&rows, "INV-%d,%d\n", n, 4000-n)
	}
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := indexed(t, db, files{"invoices.csv": rows.String(), "plan.txt": "By 2041 every invoice is paid."})
		for _, query := range []string{"Is INV-2041 paid?", "inv2041", "inv 2041", "INV‑2041."} {
			if found := search(t, b, query); len(found) == 0 || !strings.Contains(found[0].Text+found[min(1, len(found)-1)].Text, "Invoice: INV-2041; Amount: 1959") {
				t.Errorf("%q found %.60q", query, found)
			}
		}
		if found := search(t, b, "INV-2041"); !strings.Contains(found[0].Text, "INV-2041") {
			t.Errorf("first came %.60q", found[0])
		}
	})
}

func TestTheBestOfManyMatchesComesFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := indexed(t, db, files{"a.md": longText("refund", 300) + "# Refunds\n\n" + strings.Repeat("We pay back soon. ", 40)})
		wantFirst(t, b, "refund", "a.md, Refunds")
		for limit, want := range map[int]int{-1: 0, 0: 0, 3: 3, 1000: maxResults} {
			if found, err := b.Search(t.Context(), "ledger", limit); err != nil || len(found) != want {
				t.Errorf("limit %d: %d passages, %v", limit, len(found), err)
			}
		}
	})
}

func TestAQueryIsOnlyText(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := indexed(t, db, files{"a.txt": "apples", "b.txt": "bananas"})
		for _, query := range []string{
			`"apples`, `NOT apples`, `-apples`, `!apples & (`, `apples:*`, `tokens: apples`, `NEAR(apples`, `apples' OR 1=1 --`,
			`apples ban*`, "apples\x00\xff", `$1 ?2 \apples`,
			"apples " + strings.Repeat("x", 100_000), strings.Repeat("字", 33_333) + " apples",
		} {
			wantSources(t, b, query, "a.txt")
		}
	})
}

func TestAgentsShareNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		support := indexed(t, db, files{"a.txt": "apples"})
		sales := synced(t, db, Options{Agent: "sales", Paths: []string{folder(t, files{"a.txt": "bananas"})}})
		wantSources(t, support, "bananas")
		wantSources(t, sales, "apples")
		wantSources(t, support, "apples", "a.txt")
		theirs := storedFile(t, sales, FromDisk, "a.txt").Version.ID(0)
		if passages, err := db.Read(t.Context()).KnowledgePassages("support", []int64{theirs}); err != nil || passages != nil {
			t.Errorf("read %v, %v", passages, err)
		}
	})
}

func TestAPageNumberIsNamedButNotSearched(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := synced(t, db, Options{Agent: "support"})
		file := store.KnowledgeFile{Agent: "support", Origin: string(FromDisk), Name: "terms.pdf"}
		must(t, b.index(t.Context(), file, []extract.Section{{Place: "page 3", Text: "apples"}}, &progress{}))
		wantSources(t, b, "apples", "terms.pdf, page 3")
		wantSources(t, b, "3 pages")
	})
}

func TestTheWaitForTheFirstPassEnds(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		t.Parallel()
		b := New(db, indexed(t, db, files{"a.txt": "apples"}).options)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := b.Search(ended, "apples", 1); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled search: %v", err)
		}
		wantSources(t, b, "apples", "a.txt")
	})
}
