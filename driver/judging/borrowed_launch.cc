#include "driver/judging/borrowed_launch.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/strings.h"
#include "driver/judging/trials/buffer_roles.h"
#include "model/launch/argument_binding.h"
#include "model/launch/buffer_content.h"
#include "model/launch/launch_plan.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/launch/scalar_type.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// No lender's buffer has these streams.
constexpr int kFirstScratchStream = 1 << 29;

// Names, const and the choice of constant or global memory change no byte.
bool TakesSameBytes(const v1::Argument& first, const v1::Argument& second) {
  const auto kind = [](const v1::Argument& argument) {
    return argument.kind() == v1::Argument::CONSTANT ? v1::Argument::GLOBAL
                                                     : argument.kind();
  };
  if (kind(first) != kind(second) ||
      first.image_dimensions() != second.image_dimensions() ||
      first.image_form() != second.image_form())
    return false;
  // An image's type is the plan's to say.
  if (first.kind() == v1::Argument::IMAGE) return true;
  return ElementBytes(first) == ElementBytes(second) &&
         std::ranges::equal(FieldsOf(first), FieldsOf(second),
                            [](const v1::Field& a, const v1::Field& b) {
                              return a.offset() == b.offset() &&
                                     a.lanes() == b.lanes() &&
                                     a.scalar_type() == b.scalar_type();
                            });
}

// The same fills, under the borrower's names for the fields.
Fills Renamed(Fills fills, const v1::Argument& lender,
              const v1::Argument& borrower) {
  for (v1::Fill& fill : fills) {
    for (int i = 0; i < lender.fields_size(); ++i) {
      if (lender.fields(i).name() != fill.field()) continue;
      fill.set_field(borrower.lanes() == 0 ? borrower.fields(i).name() : "");
      break;
    }
  }
  return fills;
}

Status CheckTakes(const v1::Argument& borrower, const v1::Argument& lender) {
  if (TakesSameBytes(lender, borrower)) return OkStatus();
  return InvalidArgument("it takes '{}' where the reference takes '{}'{}",
                         Declaration(borrower), Declaration(lender),
                         borrower.type_name() == lender.type_name() &&
                                 borrower.kind() == lender.kind()
                             ? ", and the two define that type differently"
                             : "");
}

// `lent` has its random stream.
StatusOr<v1::ArgumentPlan> Borrowed(v1::ArgumentPlan lent,
                                    v1::Argument borrower) {
  const v1::Argument& lender = lent.argument();
  RETURN_IF_ERROR(CheckTakes(borrower, lender));
  *lent.mutable_fills() = Renamed(lent.fills(), lender, borrower);
  *lent.mutable_other_fills() = Renamed(lent.other_fills(), lender, borrower);
  if (lender.kind() == v1::Argument::IMAGE) {
    borrower.set_scalar_type(lender.scalar_type());
    borrower.set_lanes(lender.lanes());
  }
  *lent.mutable_argument() = std::move(borrower);
  lent.clear_role();
  lent.clear_field_roles();
  return lent;
}

bool IsLocal(const v1::Argument& argument) {
  return argument.kind() == v1::Argument::LOCAL;
}

class Borrowing {
 public:
  Borrowing(const v1::LaunchPlan& lender, const v1::LaunchSpec& own,
            unsigned bounded)
      : lender_(lender),
        lent_(WorkloadOf(lender)),
        own_(own),
        bounded_(bounded) {}

  StatusOr<Loan> Run(const std::vector<BorrowingKernel>& kernels) {
    const bool by_name =
        IsComposite(own_) || std::ssize(kernels) != StepCount(lender_);
    loan_.plan.set_seed(lender_.seed());
    loan_.places.assign(static_cast<size_t>(lent_.buffers_size()), -1);
    if (!by_name) *loan_.plan.mutable_buffers() = lender_.buffers();
    int number = 0;
    for (const BorrowingKernel& kernel : kernels) {
      v1::LaunchPlan& step =
          kernels.size() == 1 ? loan_.plan : *loan_.plan.add_steps();
      if (kernels.size() > 1) step.set_kernel_name(kernel.name);
      const Status made = MakeStep(number, kernel, by_name, step);
      if (!made.ok())
        return InvalidArgument("{}",
                               AboutStep(loan_.plan, number, MessageOf(made)));
      ++number;
    }
    for (int place = 0; !by_name && place < lent_.buffers_size(); ++place)
      loan_.places[static_cast<size_t>(place)] = place;
    for (const worker::Workload::Step& step : lent_.steps()) {
      for (const worker::Workload::Argument& given : step.arguments()) {
        const v1::Argument& value = given.own().argument();
        if (by_name && value.kind() == v1::Argument::VALUE &&
            !taken_.contains(value.name()))
          loan_.withheld.insert(value.name());
      }
    }
    return std::move(loan_);
  }

 private:
  Status MakeStep(int number, const BorrowingKernel& kernel, bool by_name,
                  v1::LaunchPlan& step) {
    ASSIGN_OR_RETURN(
        const v1::LaunchSpec own,
        BindSpec(StepOf(own_, number), kernel.name, kernel.signature));
    const v1::LaunchPlan& theirs = StepOf(lender_, by_name ? 0 : number);
    std::vector<int> lent;
    for (int i = 0; i < theirs.arguments_size(); ++i) {
      if (!IsLocal(theirs.arguments(i).argument())) lent.push_back(i);
    }
    const auto& parameters = kernel.signature.arguments();
    const auto wanted = std::count_if(parameters.begin(), parameters.end(),
                                      std::not_fn(IsLocal));
    if (!by_name && wanted != std::ssize(lent))
      return InvalidArgument(
          "it takes {} beside local buffers, and the reference {}",
          Count(wanted, "argument"), lent.size());
    auto next = lent.begin();
    for (int i = 0; i < parameters.size(); ++i) {
      const v1::ArgumentSpec& given = own.arguments(i);
      v1::ArgumentPlan& argument = *step.add_arguments();
      if (IsLocal(parameters[i])) {
        *argument.mutable_argument() = parameters[i];
        argument.set_elements(given.elements());
      } else if (given.has_elements() && !given.has_view()) {
        return InvalidArgument(
            "its launch gives a length to '{}', which is not a local buffer",
            Declaration(parameters[i]));
      } else if (by_name) {
        ASSIGN_OR_RETURN(argument, IsTransferred(parameters[i])
                                       ? BufferByName(parameters[i], given)
                                       : ValueByName(parameters[i], given));
      } else if (given.has_view() || !given.fills().empty()) {
        return InvalidArgument(
            "its launch gives '{}', but it has the reference's steps, and so "
            "takes their arguments",
            Declaration(parameters[i]));
      } else {
        v1::ArgumentPlan content = theirs.arguments(*next);
        content.set_random_stream(StreamOf(theirs, *next++));
        ASSIGN_OR_RETURN(argument, Borrowed(std::move(content), parameters[i]));
      }
    }
    ChooseShapes(theirs, kernel.signature, own, number == 0 || by_name, step);
    return OkStatus();
  }

  StatusOr<v1::ArgumentPlan> ValueByName(const v1::Argument& parameter,
                                         const v1::ArgumentSpec& given) {
    v1::ArgumentPlan value;
    *value.mutable_argument() = parameter;
    if (!given.fills().empty()) {
      ImposeArgument(given, value);
      return value;
    }
    const v1::ArgumentPlan* found = nullptr;
    for (const worker::Workload::Step& step : lent_.steps()) {
      for (const worker::Workload::Argument& argument : step.arguments()) {
        const v1::ArgumentPlan& lent = argument.own();
        if (!argument.has_own() || IsLocal(lent.argument()) ||
            lent.argument().name() != parameter.name())
          continue;
        if (found != nullptr &&
            (lent.sampler().SerializeAsString() !=
                 found->sampler().SerializeAsString() ||
             ArgumentBytes(lent, lender_.seed(), InputSet::kMain) !=
                 ArgumentBytes(*found, lender_.seed(), InputSet::kMain)))
          return InvalidArgument(
              "the reference's steps give '{}' different values, so its own "
              "launch must give it one",
              parameter.name());
        found = &lent;
      }
    }
    if (found == nullptr)
      return InvalidArgument(
          "it takes '{}', but the reference has no value of that name, and its "
          "own launch gives none",
          Declaration(parameter));
    taken_.insert(parameter.name());
    return Borrowed(*found, parameter);
  }

  // Every buffer becomes a named one, since several steps may view it.
  StatusOr<v1::ArgumentPlan> BufferByName(const v1::Argument& parameter,
                                          const v1::ArgumentSpec& given) {
    const std::string& name =
        given.has_view() ? given.view().buffer() : parameter.name();
    const auto scratch =
        std::find_if(own_.buffers().begin(), own_.buffers().end(),
                     [&](const v1::ArgumentSpec& buffer) {
                       return buffer.name() == name && buffer.has_elements();
                     });
    ASSIGN_OR_RETURN(const int place, scratch == own_.buffers().end()
                                          ? TakeBuffer(name, parameter)
                                          : TakeScratch(*scratch, parameter));
    const v1::ArgumentPlan& buffer = loan_.plan.buffers(place);
    v1::ArgumentPlan view;
    *view.mutable_argument() = parameter;
    view.set_elements(given.elements());
    view.mutable_view()->set_buffer(buffer.argument().name());
    view.mutable_view()->set_offset(given.view().offset());
    if (given.view().offset() < 0 ||
        given.view().offset() + std::max<int64_t>(BufferBytes(view), 1) >
            BufferBytes(buffer))
      return InvalidArgument("its view for '{}' reaches past the buffer '{}'",
                             Declaration(parameter), name);
    return view;
  }

  // These two return the buffer's place in the borrower's plan.
  StatusOr<int> TakeBuffer(const std::string& name,
                           const v1::Argument& parameter) {
    const StatusOr<int> found = FindBuffer(lender_, name);
    if (!found.ok())
      return InvalidArgument(
          "arguments are matched by name, and in the reference {}; its own "
          "launch can give '{}' one of those, or a scratch buffer with a "
          "length",
          MessageOf(found.status()), parameter.name());
    const worker::Workload::Buffer& lent = lent_.buffers(*found);
    RETURN_IF_ERROR(CheckTakes(parameter, lent.content().argument()));
    int& place = loan_.places[static_cast<size_t>(*found)];
    if (place < 0) {
      place = AddBuffer(lent.content(), ReplaceAll(lent.name(), ".", "_"));
    }
    return place;
  }

  StatusOr<int> TakeScratch(v1::ArgumentSpec scratch,
                            const v1::Argument& parameter) {
    const auto [entry, is_new] = scratch_places_.try_emplace(scratch.name());
    if (!is_new) return entry->second;
    v1::ArgumentPlan buffer;
    *buffer.mutable_argument() = parameter;
    if (const Status bound = BindArgument(parameter, false, scratch);
        !bound.ok())
      return Annotate(bound, fmt::format("its buffer '{}'", scratch.name()));
    FillPlainly(buffer);
    ImposeArgument(scratch, buffer);
    buffer.set_random_stream(kFirstScratchStream + loan_.plan.buffers_size());
    return entry->second = AddBuffer(std::move(buffer), entry->first);
  }

  int AddBuffer(v1::ArgumentPlan buffer, std::string name) {
    while (PlaceOfBuffer(loan_.plan, name) >= 0) name += '_';
    v1::Argument& type = *buffer.mutable_argument();
    type.set_name(name);
    type.set_is_const(false);
    if (type.kind() == v1::Argument::CONSTANT)
      type.set_kind(v1::Argument::GLOBAL);
    *loan_.plan.add_buffers() = std::move(buffer);
    return loan_.plan.buffers_size() - 1;
  }

  void ChooseShapes(const v1::LaunchPlan& theirs,
                    const v1::Signature& signature, const v1::LaunchSpec& own,
                    bool may_round, v1::LaunchPlan& step) {
    const bool takes_range = own.global_shape().empty();
    *step.mutable_global_shape() =
        takes_range ? theirs.global_shape() : own.global_shape();
    *step.mutable_global_offset() =
        takes_range ? theirs.global_offset() : own.global_offset();
    const auto& required = signature.required_group_shape();
    const auto divides = [](int64_t all, int64_t group) {
      return all % group == 0;
    };
    const bool sizes_locals = std::none_of(
        step.arguments().begin(), step.arguments().end(),
        [](const v1::ArgumentPlan& argument) {
          return IsLocal(argument.argument()) && argument.elements() == 0;
        });
    auto& group = *step.mutable_local_shape() =
        own.local_shape().empty() ? required : own.local_shape();
    step.set_runtime_picks_group(
        own.runtime_picks_group() ||
        (group.empty() && theirs.runtime_picks_group() && sizes_locals));
    if (group.empty() &&
        std::ranges::equal(step.global_shape(), theirs.local_shape(), divides))
      group = theirs.local_shape();
    if (group.empty()) {
      v1::DynamicParams size;
      *size.mutable_global_shape() = step.global_shape();
      size = CanonicalSize(size).value();
      group = size.local_shape();
      if (group.empty()) group.Add(size.local_size());
    }
    while (group.size() > step.global_shape_size() && *group.rbegin() == 1)
      group.RemoveLast();
    // A group with more dimensions than the range does not divide it.
    step.mutable_global_shape()->Resize(
        std::max(group.size(), step.global_shape_size()), 1);
    group.Resize(step.global_shape_size(), 1);
    if (!step.global_offset().empty())
      step.mutable_global_offset()->Resize(group.size(), 0);
    for (int d = 0; takes_range && d < group.size(); ++d) {
      if (may_round && (bounded_ >> d & 1) != 0)
        step.set_global_shape(
            d, (step.global_shape(d) + group[d] - 1) / group[d] * group[d]);
      if (!divides(step.global_shape(d), group[d])) loan_.is_indivisible = true;
    }
  }

  const v1::LaunchPlan& lender_;
  const worker::Workload lent_;
  const v1::LaunchSpec& own_;
  const unsigned bounded_;
  Loan loan_;
  // The names of the lender's values that some step takes.
  std::set<std::string> taken_;
  std::map<std::string, int> scratch_places_;
};

}  // namespace

StatusOr<Loan> BorrowLaunch(const v1::LaunchPlan& lender,
                            const std::vector<BorrowingKernel>& kernels,
                            const v1::LaunchSpec& own, unsigned bounded) {
  return Borrowing(lender, own, bounded).Run(kernels);
}

bool SuitsSignature(const v1::LaunchPlan& plan,
                    const v1::Signature& signature) {
  const auto& required = signature.required_group_shape();
  for (int d = 0; d < required.size(); ++d) {
    if (required[d] != (d < plan.local_shape_size() ? plan.local_shape(d) : 1))
      return false;
  }
  return std::equal(
      plan.arguments().begin(), plan.arguments().end(),
      signature.arguments().begin(), signature.arguments().end(),
      [](const v1::ArgumentPlan& planned, const v1::Argument& argument) {
        return planned.argument().kind() == argument.kind() &&
               TakesSameBytes(planned.argument(), argument);
      });
}

}  // namespace clharvest
