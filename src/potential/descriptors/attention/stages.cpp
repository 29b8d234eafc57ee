#include "core/instantiate.hpp"
#include "potential/descriptors/attention/embedding.hpp"
#include "potential/descriptors/attention/kind.hpp"
#include "potential/descriptors/attention/layers.hpp"
#include "potential/tables/shorten_basis.hpp"

namespace dptab::potential::detail {

template <class Space, class Real>
class AttentionFromTables final : public AttentionStage<Space, Real> {
 public:
  explicit AttentionFromTables(const StageSource& source)
      : AttentionStage<Space, Real>(source, slots(source.descriptor) + 1),
        d_(this->is_reduced() ? upload_tabulated<Real>(source) : upload_in_channels(source)),
        environment_(upload_environment(source.model, source.descriptor, source.first_column,
                                        source.uploader)) {}

  void forward(const ChunkWork<Space>& work, const Features<Real>& features) const override {
    EmbedRows<RowsFromTables<Real>, Real, false>{
        {d_, environment_, work.chunk, false}, this->rows(work.chunk), this->input_shape()}
        .run(work.space, "dptab::potential::attention_look_up");
    this->attend(work, features);
  }

  void backward(const ChunkWork<Space>& work, const Features<Real>& features,
                bool add) const override {
    this->differentiate(work, features);
    EmbedRows<RowsFromTables<Real>, Real, true>{
        {d_, environment_, work.chunk, add}, this->rows(work.chunk), this->input_shape()}
        .run(work.space, "dptab::potential::attention_gradients");
  }

 private:
  static TabulatedDescriptor<Real> upload_in_channels(const StageSource& source) {
    if (source.tables->first_function.back() == channels(source.descriptor))
      return upload_tabulated<Real>(source);
    const DescriptorTables restored = in_channels(*source.tables, source.model.types());
    StageSource copy = source;
    copy.tables = &restored;
    return upload_tabulated<Real>(copy);
  }

  TabulatedDescriptor<Real> d_;
  Environment environment_;
};

template <class Space>
class AttentionFromNetworks final : public AttentionStage<Space, double> {
  using Base = AttentionStage<Space, double>;

 public:
  explicit AttentionFromNetworks(const StageSource& source)
      : Base(source, slots(source.descriptor)),
        slots_(source),
        padding_is_alike_(
            !statistics_vary_within_a_block(source.descriptor, source.model.types())) {}

  Index bytes_per_centre() const override {
    return Base::bytes_per_centre() + slots_.bytes_per_centre();
  }
  void reserve(int centres) override {
    Base::reserve(centres);
    slots_.reserve(centres);
  }

  void forward(const ChunkWork<Space>& work, const Features<double>& features) const override {
    slots_.forward(work);
    embed<false>(work, "dptab::potential::attention_take_slots");
    this->attend(work, features);
  }

  void backward(const ChunkWork<Space>& work, const Features<double>& features,
                bool add) const override {
    this->differentiate(work, features);
    embed<true>(work, "dptab::potential::attention_by_slots");
    slots_.backward(work, add);
  }

 private:
  template <bool Backward>
  void embed(const ChunkWork<Space>& work, const char* label) const {
    const RowsFromNetworks::Arrays arrays{slots_.arrays(work.chunk), padding_is_alike_};
    EmbedRows<RowsFromNetworks, double, Backward>{arrays, this->rows(work.chunk),
                                                  this->input_shape()}
        .run(work.space, label);
  }

  ChunkSlots<Space> slots_;
  bool padding_is_alike_;
};

template <class Space, class Real>
StagePointer<Space, Real> SeAtten::tabulated(const StageSource& source) {
  return std::make_unique<AttentionFromTables<Space, Real>>(source);
}

template <class Space>
StagePointer<Space, double> SeAtten::untabulated(const StageSource& source) {
  return std::make_unique<AttentionFromNetworks<Space>>(source);
}

#define DPTAB_INSTANTIATE(Space)                      \
  DPTAB_IN_BOTH_PRECISIONS(SeAtten::tabulated, Space) \
  template decltype(SeAtten::untabulated<Space>) SeAtten::untabulated<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
