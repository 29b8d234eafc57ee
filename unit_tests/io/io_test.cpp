// What the command line's tests cannot reach: the writer's API, and types beyond the descriptors'.

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <dptab/io/file.hpp>
#include <dptab/io/writer.hpp>
#include <filesystem>

namespace dptab::io {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Io : public testing::Test {
 protected:
  Io() { std::filesystem::create_directories(folder); }
  ~Io() override { std::filesystem::remove_all(folder); }

  template <class T>
  Group stored(const Array<T>& array) const {
    Writer writer(path);
    writer.write("x", array);
    writer.commit();
    return File(path).group();
  }

  const std::string folder = testing::TempDir() + "dptab_io_" + std::to_string(getpid());
  const std::string path = folder + "/file.h5";
};

TEST_F(Io, ReadsBackArraysAttributesAndLinks) {
  Writer writer(path);
  writer.write("/a/b/x", Array<float>{{1, 2}, {0.5F, -3}});
  writer.write("/a/b/scalar", Array<double>{{}, {7}});
  writer.link("/a/b/x", "/c/y");
  writer.set_text("/a/b", "kind", "se_r");
  writer.set_number("/a/b", "eps", 1e-5);
  writer.set_integer("/a/b", "count", -4);
  writer.commit();

  const File file(path);
  EXPECT_THAT(file.cases(), ElementsAre("/a/b"));
  const Group group = file.group("a/b");
  EXPECT_THAT(group.datasets(), ElementsAre("scalar", "x"));
  EXPECT_EQ(group.describe("x").type, Type::f32);
  EXPECT_THAT(group.read("x").shape, ElementsAre(1, 2));
  EXPECT_THAT(group.read("scalar").values, ElementsAre(7));
  EXPECT_THAT(file.group("c").read("y").values, ElementsAre(0.5, -3));
  EXPECT_EQ(group.text("kind"), "se_r");
  EXPECT_EQ(group.number("eps"), 1e-5);
  EXPECT_EQ(group.integer("count"), -4);
}

TEST_F(Io, KeepsEveryBitOfAnInt64) {
  constexpr std::int64_t odd = (std::int64_t{1} << 62) + 1;
  EXPECT_THAT(stored(Array<std::int64_t>{{1}, {odd}}).read<std::int64_t>("x").values,
              ElementsAre(odd));
}

TEST_F(Io, RefusesToClampOrTruncate) {
  const auto refused = ThrowsMessage<Error>(HasSubstr("/x: holds a value that int8 cannot"));
  const auto as_int8 = [](const Group& group) { return group.read<std::int8_t>("x").values; };
  EXPECT_THAT([&] { as_int8(stored(Array<std::int32_t>{{1}, {128}})); }, refused);
  EXPECT_THAT([&] { as_int8(stored(Array<double>{{1}, {1.5}})); }, refused);
  EXPECT_THAT([&] { as_int8(stored(Array<double>{{1}, {std::nan("")}})); }, refused);
  EXPECT_THAT(as_int8(stored(Array<double>{{1}, {-128}})), ElementsAre(-128));
}

TEST_F(Io, WidensSixteenBitFloatsExactly) {
  const std::vector<std::uint16_t> bits{0x3c00, 0xc000, 0x0001};
  Writer writer(path);
  writer.write("half", Type::f16, {3}, bits.data(), bits.size());
  writer.write("brain", Type::bf16, {3}, bits.data(), bits.size());
  writer.commit();
  const Group group = File(path).group();
  EXPECT_EQ(group.describe("half").type, Type::f16);
  EXPECT_EQ(group.describe("brain").type, Type::bf16);
  EXPECT_THAT(group.read("half").values, ElementsAre(1, -2, 0x1p-24));
  EXPECT_THAT(group.read("brain").values, ElementsAre(0x1p-7, -2, 0x1p-133));
}

TEST_F(Io, LeavesNothingBehindWithoutACommit) {
  Writer(path).write("x", Array<double>{{1}, {1}});
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(Io, RefusesAShapeThatDoesNotMatchTheValues) {
  const Array<double> array{{2, 2}, {1, 2, 3}};
  EXPECT_THAT([&] { stored(array); }, ThrowsMessage<Error>(HasSubstr("does not match 3 values")));
}

}  // namespace
}  // namespace dptab::io
