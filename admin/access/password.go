package access

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"unicode/utf8"
)

const (
	// MinPassword is the fewest characters that a password may have.
	MinPassword = 10
	maxPassword = 256
	// rounds is what OWASP recommends for PBKDF2 with SHA-256.
	rounds     = 600_000
	hashFormat = "pbkdf2-sha256 %d %s %x"
)

func hashPassword(password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < MinPassword || n > maxPassword {
		return "", Refusal(fmt.Sprintf("A password needs %d to %d characters.", MinPassword, maxPassword))
	}
	salt := rand.Text()
	key, err := pbkdf2.Key(sha256.New, password, []byte(salt), rounds, sha256.Size)
	return fmt.Sprintf(hashFormat, rounds, salt, key), err
}

// matches takes as long for an empty hash, which matches nothing.
func matches(hash, password string) bool {
	n, salt, want := rounds, "", []byte(nil)
	_, _ = fmt.Sscanf(hash, hashFormat, &n, &salt, &want)
	got, err := pbkdf2.Key(sha256.New, password, []byte(salt), n, sha256.Size)
	return err == nil && subtle.ConstantTimeCompare(got, want) == 1
}
