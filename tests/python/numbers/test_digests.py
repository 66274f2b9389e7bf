import hashlib
import hmac
import threading
from concurrent.futures import ThreadPoolExecutor

from support import raises

PREFIXES = {
    "md5": "900150983cd24fb0",
    "sha1": "a9993e364706816a",
    "sha224": "23097d223405d822",
    "sha256": "ba7816bf8f01cfea",
    "sha384": "cb00753f45a35e8b",
    "sha512": "ddaf35a193617aba",
    "sha3_256": "3a985da74fe225b2",
    "blake2b": "ba80a53f981c4d0d",
    "blake2s": "508c5e8c327c14e2",
}


def test_each_algorithm_gives_its_known_digest():
    assert {name: hashlib.new(name, b"abc").hexdigest()[:16] for name in PREFIXES} == PREFIXES


def test_pieces_and_copies_digest_as_the_whole_does():
    data = bytes(range(256)) * 2
    for name in PREFIXES:
        for cut in (0, 1, 64, 128, 129, 512):
            first = hashlib.new(name, data[:cut])
            second = first.copy()
            second.update(data[cut:])
            assert second.digest() == hashlib.new(name, data).digest()
            assert first.digest() == hashlib.new(name, data[:cut]).digest()


def test_blake2_takes_all_its_parameters():
    options = {"digest_size": 8, "key": b"k", "salt": b"s", "person": b"p", "node_offset": 5, "last_node": True}
    assert [kind(b"abc", **options).hexdigest() for kind in (hashlib.blake2b, hashlib.blake2s)] == [
        "7e5c57f3793ef74c",
        "55cb037dc841aade",
    ]


def test_text_must_be_encoded_first():
    with raises(TypeError, "Strings must be encoded before hashing"):
        hashlib.sha256("abc")


def test_keyed_digests_and_derived_keys_match_their_standards():
    message = b"what do ya want for nothing?"
    assert hmac.new(b"Jefe", message, hashlib.sha256).hexdigest().startswith("5bdcc146bf60754e")
    assert hmac.digest(b"Jefe", message, "md5").hex() == "750c783e6ab0b503eaa86e310a5db738"
    assert hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 2).hex().startswith("ea6c014dc72d6f8c")
    assert hashlib.scrypt(b"", salt=b"", n=16, r=1, p=1).hex().startswith("77d6576238657b20")


def test_threads_may_feed_one_digest():
    digest, piece = hashlib.sha1(), b"x" * 50_000
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(digest.update, [piece] * 40))
    assert digest.digest() == hashlib.sha1(piece * 40).digest()


def test_pbkdf2_is_its_definition_in_terms_of_hmac():
    def block(name, password, number):
        total, digest = 0, b"salt" + number.to_bytes(4)
        for _ in range(3):
            digest = hmac.digest(password, digest, name)
            total ^= int.from_bytes(digest)
        return total.to_bytes(len(digest))

    for name in "sha1", "sha256", "sha384", "sha512":
        for password in (b"p" * length for length in (0, 64, 65, 128, 129)):
            key = b"".join(block(name, password, number) for number in range(1, 5))
            assert hashlib.pbkdf2_hmac(name, password, b"salt", 3, 70) == key[:70]


def test_none_is_not_signed_as_an_empty_message():
    with raises(TypeError, "a bytes-like object is required, not 'NoneType'"):
        hmac.digest(b"key", None, "sha256")


def test_threads_that_share_a_blake2_digest_lose_no_input():
    piece = bytes(range(251)) * 100
    for make in hashlib.blake2b, hashlib.blake2s:
        shared = make()
        possible = {make(piece * count).digest() for count in range(13)}
        threads = [threading.Thread(target=shared.update, args=[piece]) for _ in range(12)]
        for thread in threads:
            thread.start()
            assert shared.digest() in possible and shared.copy().digest() in possible
        for thread in threads:
            thread.join()
        assert shared.digest() == make(piece * 12).digest()


def test_blake2_digests_alike_what_it_is_made_with_and_what_it_is_fed():
    for make in hashlib.blake2b, hashlib.blake2s:
        for length in 0, 64, 129, 2047, 2048:
            fed = make(key=b"k", leaf_size=0, node_offset=1)
            fed.update(bytes(length))
            assert make(bytes(length), key=b"k", node_offset=1).digest() == fed.digest()
