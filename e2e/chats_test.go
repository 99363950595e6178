package e2e

import (
	"fmt"
	"strings"
	"testing"

	"parley/agent/model/modeltest"
	"parley/channels/channeltest"
	"parley/channels/slack/slacktest"
	"parley/channels/sms/smstest"
	"parley/channels/telegram/telegramtest"
	"parley/chat"
	"parley/store"
	"parley/web/api"
)

func TestSlackMentionRunsOneTurnAndItsThreadGoesOn(t *testing.T) {
	s, slack := newSite(t, obedient), slacktest.NewEvents(t)
	s.channel("team", "slack", slack)
	s.start()
	room := slacktest.Channel(0)
	s.remember(slack.Person(0), "likes plums")

	slack.Say(slacktest.Message{From: 1, Channel: room, Text: "talk among ourselves"})
	root := slack.Say(slacktest.Message{From: 0, Channel: room, Text: slacktest.Mention + " first question"})
	equal(t, "thread", slack.Posts.Next(t).Thread, root)
	slack.Say(slacktest.Message{From: 1, Channel: room, Thread: root, Text: "<@" + slacktest.User(0) + "> that was for you"})
	s.await(slack.Person(1), 1, outcome(chat.NotAddressed))
	slack.Say(slacktest.Message{From: 1, Channel: room, Thread: root, Text: `call remember {"text": "standup is at ten"}`})
	equal(t, "thread", slack.Posts.Next(t).Thread, root)

	request := s.lastRequest()
	contains(t, request.Body, "first question", string(slack.Person(0)), string(slack.Person(1)))
	lacks(t, request.Body, "plums", "among ourselves")
	equal(t, "the room's memories", s.memories(slacktest.Room(room)), []string{"standup is at ten"})
	equal(t, "the writer's memories", s.memories(slack.Person(1)), nil)
	s.stop()
	equal(t, "posts", len(slack.Posts.All()), 2)
	equal(t, "model calls", len(s.model.Requests.All()), 3)
}

func TestSlackThreadsGetTheirOwnAnswersAfterARestart(t *testing.T) {
	open := make(gate)
	s, slack := newSite(t, open.answer), slacktest.NewSocket(t)
	s.channel("team", "slack", slack)
	s.start()
	questions := map[string]string{}
	for _, question := range []string{"about apples", "about pears"} {
		questions[slack.Say(slacktest.Message{Channel: slacktest.Channel(0), Text: slacktest.Mention + " " + question})] = question
		s.model.Requests.Next(t)
	}
	s.kill()
	close(open)
	s.start()
	for range 2 {
		post := slack.Posts.Next(t)
		equal(t, "the answer in its thread", strings.HasSuffix(post.Text, "] "+questions[post.Thread]), true)
		delete(questions, post.Thread)
	}
}

func TestTelegramGroupsAndTopics(t *testing.T) {
	s, tg := newSite(t, terse), telegramtest.New(t)
	room := telegramtest.ID(telegramtest.Supergroup)
	s.channel("tg", "telegram", tg, "allow: ['"+string(room)+"']")
	s.top = "groups: {staff: {members: ['" + string(room) + "']}}"
	s.start()
	s.remember("staff", "the office closes at six")
	mention := "@" + telegramtest.Username + " "

	tg.Say(telegramtest.Message{Chat: telegramtest.Supergroup, Topic: 7, Text: "chatter"})
	asked := tg.Say(telegramtest.Message{Chat: telegramtest.Supergroup, Topic: 7, Text: mention + "about apples"})
	answer := tg.Posts.Next(t)
	equal(t, "place", []int64{answer.Chat, answer.Topic, answer.ReplyTo}, []int64{telegramtest.Supergroup, 7, asked})
	contains(t, s.lastRequest().System, "closes at six")

	tg.Say(telegramtest.Message{From: 1, Chat: telegramtest.Supergroup, Topic: 7, ReplyTo: answer.ID, Text: "which kind?"})
	tg.Posts.Next(t)
	contains(t, s.lastRequest().Body, "about apples")
	tg.Say(telegramtest.Message{Chat: telegramtest.Supergroup, Topic: 8, Text: mention + "about pears"})
	equal(t, "topic", tg.Posts.Next(t).Topic, 8)
	lacks(t, s.lastRequest().Body, "about apples", "chatter")
}

func TestLongAnswerGoesOutInOrderThoughAPartFails(t *testing.T) {
	var answer strings.Builder
	for i := range 300 {
		fmt.Fprintf(&answer, "Sentence %03d is here 🙂. ", i)
		if i == 150 {
			answer.WriteString("\n\n```go\n" + strings.Repeat("if a < b { go() }\n", 120) + "```\n\n")
		}
	}
	s := newSite(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: answer.String()} })
	tg := telegramtest.New(t)
	s.channel("tg", "telegram", tg)
	s.start()
	tg.FailNext(channeltest.None)
	tg.FailNext(channeltest.Unavailable)
	tg.Write(0, "tell me all")
	s.await(tg.Person(0), 1, delivery(store.Sent))
	var shown []string
	for _, post := range tg.Posts.All() {
		equal(t, "markup accepted", post.HTML || !strings.Contains(post.Visible, "go()"), true)
		shown = append(shown, strings.Fields(post.Visible)...)
	}
	equal(t, "words", shown, strings.Fields(strings.NewReplacer("```go", "", "```", "").Replace(answer.String())))
}

func TestStopBlocksQueuedAndLaterTexts(t *testing.T) {
	open := make(gate)
	s, texts := newSite(t, open.answer), smstest.New(t)
	s.channel("text", "twilio", texts)
	s.start()
	person := texts.Person(0)
	texts.Write(0, "a question")
	s.model.Requests.Next(t)
	texts.Write(0, "stop")
	s.await(person, 2, outcome(chat.Command))
	close(open)
	s.await(person, 1, delivery(store.Blocked))
	texts.Write(0, "hello?")
	s.await(person, 3, outcome(chat.OptedOut))

	texts.Write(0, "START")
	texts.Write(0, "can you cancel my order?")
	expect(t, texts, 0, "cancel my order")
	texts.Write(0, "yes")
	expect(t, texts, 0, "echo: yes")
	equal(t, "model calls", len(s.model.Requests.All()), 3)
}

func TestWhatsAppKeywordsAreConfirmedWithoutTheModel(t *testing.T) {
	s, texts := newSite(t, nil), smstest.New(t)
	s.channel("text", "twilio", texts)
	s.start()
	for _, step := range [][2]string{{"HELP", "automated assistant"}, {"STOP", "no more messages"}, {"START", "again"}} {
		texts.Say(smstest.Message{From: smstest.WhatsApp + smstest.Phone(0), Body: step[0]})
		contains(t, texts.Posts.Next(t).Body, step[1])
	}
	equal(t, "model calls", len(s.model.Requests.All()), 0)
}

func TestRetriedSendFollowsItsOwnReceipts(t *testing.T) {
	s, texts := newSite(t, nil), smstest.New(t)
	s.channel("text", "twilio", texts)
	s.start()
	texts.Write(0, "hello")
	first := texts.Posts.Next(t)
	retry := fmt.Sprintf("/v1/sends/%d/retry", s.await(texts.Person(0), 1, delivery(store.Sent)).Delivery.SendID)
	call[api.Error](s, 409, "POST", retry, "")
	texts.Report(first, "undelivered", 30003)
	contains(t, s.await(texts.Person(0), 1, delivery(store.Failed)).Delivery.Detail, "30003")

	call[api.Delivery](s, 202, "POST", retry, "")
	second := texts.Posts.Next(t)
	texts.Report(first, "undelivered", 30003)
	texts.Report(second, "delivered", 0)
	s.await(texts.Person(0), 1, delivery(store.Delivered))
}

func TestTextsThatTwilioGaveUpOnAreFetched(t *testing.T) {
	s, texts := newSite(t, nil), smstest.New(t)
	s.channel("text", "twilio", texts)
	s.start()
	s.stop()
	texts.Miss(smstest.Message{From: smstest.Phone(0), Body: "during the outage"})
	s.start()
	expect(t, texts, 0, "during the outage")
}

func TestFilesReachTheModelOrAreNamed(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n-some-pixels"
	s, tg := newSite(t, terse), telegramtest.New(t)
	s.agent = "transcription_model: main"
	s.channel("tg", "telegram", tg)
	s.start()
	send := func(file telegramtest.File) chat.Message {
		tg.Say(telegramtest.Message{File: &file})
		tg.Posts.Next(t)
		return s.lastRequest().Last()
	}
	photo := send(telegramtest.File{Kind: "photo", Data: []byte(png)})
	if len(photo.Files) != 1 || string(photo.Files[0].Data) != png {
		t.Errorf("the model got %+v", photo)
	}
	contains(t, send(telegramtest.File{Kind: "voice", Type: "audio/ogg", Data: []byte("spoken words")}).Text, "spoken words")
	contains(t, send(telegramtest.File{Kind: "document", Name: "q4.csv", Data: []byte("month,sales\nMay,120\n")}).Text, "q4.csv", "sales: 120")
	contains(t, send(telegramtest.File{Kind: "document", Name: "plan.dwg", Data: []byte{0, 1, 2}}).Text, "plan.dwg", "could not be read")
	equal(t, "images still in view", len(s.lastRequest().Messages[0].Files), 1)
}

func TestSlowAnswerShowsADraftThatTheReplyReplaces(t *testing.T) {
	pieces := make(chan string, 2)
	s := newSite(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Pieces: pieces} })
	slack := slacktest.NewSocket(t)
	s.channel("team", "slack", slack)
	s.start()
	slack.Write(0, "think hard")
	pieces <- "So far"
	contains(t, slack.Posts.Next(t).Text, "So far")
	pieces <- ", so **good**."
	close(pieces)
	s.await(slack.Person(0), 1, delivery(store.Sent))
	s.stop()
	showing := slack.Showing(slacktest.Direct(0))
	if len(showing) != 2 || showing[1].Text != "So far, so *good*." {
		t.Errorf("the chat shows %+v", showing)
	}
}

func TestSlowAnswerShowsTypingUnlessStreamIsOff(t *testing.T) {
	open := make(gate)
	s, loud, quiet := newSite(t, open.answer), telegramtest.New(t), telegramtest.New(t)
	s.channel("quiet", "telegram", quiet, "stream: false")
	s.channel("loud", "telegram", loud)
	s.start()
	quiet.Write(0, "first")
	equal(t, "streamed", s.model.Requests.Next(t).Stream, false)
	loud.Write(0, "second")
	equal(t, "streamed", s.model.Requests.Next(t).Stream, true)
	loud.Typing.Next(t)
	close(open)
	expect(t, quiet, 0, "first")
	equal(t, "typing signals", len(quiet.Typing.All()), 0)
}

func TestBrokenChannelIsUnhealthyWhileOthersGoOn(t *testing.T) {
	s, good, bad := newSite(t, nil), telegramtest.New(t), telegramtest.New(t)
	const revoked = "7000000001:revoked-token"
	s.channel("bad", "telegram", bad, "token: '"+revoked+"'")
	s.channel("good", "telegram", good)
	s.configure()
	s.launch()
	s.awaitLog("channel cannot receive")
	good.Write(0, "hello")
	expect(t, good, 0, "hello")
	health := call[api.Channels](s, 200, "GET", "/v1/channels", "").Channels
	equal(t, "healthy", []bool{health[0].Healthy, health[1].Healthy}, []bool{false, true})
	output, err := s.try("", "check")
	equal(t, "check fails", err != nil, true)
	contains(t, output, "FAULT    channel bad", "ok       channel good")
	lacks(t, output+health[0].Problem+s.logged(), revoked)
}

func TestKeywordFetchedLateDoesNotUndoANewerOne(t *testing.T) {
	s, texts := newSite(t, nil), smstest.New(t)
	s.channel("text", "twilio", texts)
	s.start()
	from := smstest.WhatsApp + smstest.Phone(0)
	// Catch-up covers a WhatsApp sender from its first webhook on.
	texts.Say(smstest.Message{From: smstest.WhatsApp + smstest.Phone(1), Body: "hello"})
	texts.Posts.Next(t)
	texts.Miss(smstest.Message{From: from, Body: "START"})
	texts.Say(smstest.Message{From: from, Body: "STOP"})
	texts.Posts.Next(t)
	s.stop()
	s.start()
	s.await(texts.Person(0), 2, stored)
	texts.Say(smstest.Message{From: from, Body: "hello"})
	s.await(texts.Person(0), 3, outcome(chat.OptedOut))
}
