// Public ids, TypeID and ULID.
#include <gtest/gtest.h>

#include <string>

#include "codes/aes.h"
#include "core/base32.h"
#include "core/public_id.h"
#include "support.h"

namespace snowflake {
namespace {

std::string random_prefix(Dice& dice) {
  std::string prefix(static_cast<size_t>(dice.between(1, kMaxPrefixLength)), '_');
  for (char& c : prefix) c = dice() % 5 == 0 ? '_' : static_cast<char>(dice.between('a', 'z'));
  prefix.front() = prefix.back() = 'x';
  return prefix;
}

// Changes, adds or removes one byte.
std::string mistyped(std::string code, Dice& dice) {
  const std::string original = code;
  while (code == original) {
    code.replace(dice() % (code.size() + 1), dice() % 2, dice() % 2, static_cast<char>(dice()));
  }
  return code;
}

struct Codec {
  explicit Codec(unsigned char seed) {
    EXPECT_TRUE(cipher.set_secret({seed}) &&
                inverse.set_secret({seed}, Aes128::Direction::kDecrypt));
  }

  std::string encode(const PublicIdType& type, int64_t id) {
    std::string code(type.code_length(), '?');
    type.write(cipher(type.plain_block(id)), code);
    return code;
  }

  std::optional<int64_t> decode(const PublicIdType& type, std::string_view code) {
    const std::optional<AesBlock> block = type.read(code);
    return block ? type.id_in(inverse(*block)) : std::nullopt;
  }

  Aes128 cipher;
  Aes128 inverse;
};

TEST(PublicId, EachIdHasOneSpellingUnderOneKeyAndPrefix) {
  static Codec codec{1};
  static Codec other_key{2};
  Dice dice;
  for (int i = 0; i < 50'000; ++i) {
    const std::string prefix = random_prefix(dice);
    const PublicIdType type{prefix, PublicIdType::check_from(dice())};
    const int64_t id = dice() % 2 == 0 ? dice.natural() : ~dice.natural();
    const std::string code = codec.encode(type, id);
    ASSERT_EQ(codec.decode(type, code), id);
    ASSERT_FALSE(codec.decode(type, mistyped(code, dice)));
    ASSERT_FALSE(codec.decode({prefix, type.check ^ 1}, code));
    ASSERT_FALSE(other_key.decode(type, code));
  }
}

TEST(TypeId, EachIdHasOneSpelling) {
  Dice dice;
  for (int i = 0; i < 50'000; ++i) {
    const std::string prefix = dice() % 4 == 0 ? "" : random_prefix(dice);
    const TypeId typed{prefix, (Uuid{dice()} << 64 | dice()) >> dice() % 128};
    std::string code(typed.length(), '?');
    typed.write(code);
    const std::optional<TypeId> back = TypeId::read(code);
    ASSERT_TRUE(back && back->id == typed.id && back->prefix == prefix) << code;

    const std::string other = mistyped(code, dice);
    const std::optional<TypeId> misread = TypeId::read(other);
    ASSERT_TRUE(!misread || misread->id != typed.id || misread->prefix != prefix) << other;
  }
}

TEST(Ulid, ReadsEitherCaseAndSortsAsItsUuid) {
  Dice dice;
  for (int i = 0; i < 50'000; ++i) {
    const Uuid id = Uuid{dice()} << 64 | dice();
    const Uuid other = id ^ Uuid { dice() } << dice() % 64;
    std::array<std::string, 3> codes;
    codes.fill(std::string(kBase32Digits, '?'));
    base32_write(id, kCrockfordUpper, codes[0]);
    base32_write(id, kCrockfordLower, codes[1]);
    base32_write(other, kCrockfordUpper, codes[2]);
    ASSERT_TRUE(base32_read(codes[0], kEitherCase) == id &&
                base32_read(codes[1], kEitherCase) == id);
    ASSERT_EQ(codes[0] < codes[2], id < other);
  }
}

}  // namespace
}  // namespace snowflake
