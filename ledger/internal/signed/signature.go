package signed

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/sigil-ci/sigil-ci/ledger/internal/filetree"
)

const namespace = "git"

var signatureHeaders = map[filetree.Hash]string{filetree.SHA1: "\ngpgsig ", filetree.SHA256: "\ngpgsig-sha256 "}

// Line spells a key as authorized_keys does, with no comment.
func Line(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func sign(payload []byte, key ed25519.PrivateKey) ([]byte, error) {
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		return nil, err
	}
	signature, err := sshsig.Sign(bytes.NewReader(payload), signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, err
	}
	return attach(payload, signature), nil
}

// attach puts the signature where git does: in a last, folded header.
func attach(payload []byte, signature *sshsig.Signature) []byte {
	headers, message, _ := strings.Cut(string(payload), "\n\n")
	folded := strings.ReplaceAll(strings.TrimSpace(string(sshsig.Armor(signature))), "\n", "\n ")
	return []byte(headers + signatureHeaders[hashOf(payload)] + folded + "\n\n" + message)
}

// signerOf returns the key that signed a raw commit.
func signerOf(raw []byte) (string, error) {
	headers, message, _ := strings.Cut(string(raw), "\n\n")
	headers, folded, ok := strings.Cut(headers, signatureHeaders[hashOf(raw)])
	if !ok {
		return "", errors.New("is not signed")
	}
	signature, err := sshsig.Unarmor([]byte(strings.ReplaceAll(folded, "\n ", "\n") + "\n"))
	if err != nil || signature.PublicKey.Type() != ssh.KeyAlgoED25519 {
		return "", errors.New("has no SSH Ed25519 signature")
	}
	payload := []byte(headers + "\n\n" + message)
	// Only one spelling is accepted, so that no unsigned bytes can be added.
	if !bytes.Equal(attach(payload, signature), raw) ||
		sshsig.Verify(bytes.NewReader(payload), signature, signature.PublicKey, sshsig.HashSHA512, namespace) != nil {
		return "", errors.New("does not match its signature")
	}
	return Line(signature.PublicKey), nil
}
