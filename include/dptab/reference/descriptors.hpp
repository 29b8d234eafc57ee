#pragma once

// The descriptors as plain serial loops on the host, written from the formulas in double precision.
// They take the arguments of the kernels and share no arithmetic with them.

#include <dptab/descriptor/se_a_arguments.hpp>
#include <dptab/table/table_data.hpp>

namespace dptab::reference {

template <int Rank>
using Input = ArrayRef<const double, Rank>;
template <int Rank>
using Output = ArrayRef<double, Rank>;

void se_a_forward(const TableData& table, const SeAInputs<double>& inputs, const Output<3>& out);
void se_a_grad(const TableData& table, const SeAInputs<double>& inputs, const Input<3>& dy,
               const SeADerivatives<double>& dy_d);
void se_a_grad_grad(const TableData& table, const SeAInputs<double>& inputs,
                    const SeADerivatives<const double>& dz_dy_d, const Output<3>& dz_dy);

void se_r_forward(const TableData& table, const Input<2>& em, const Output<3>& out);
void se_r_grad(const TableData& table, const Input<2>& em, const Input<3>& dy,
               const Output<2>& dy_dem);
void se_r_grad_grad(const TableData& table, const Input<2>& em, const Input<2>& dz_dy_dem,
                    const Output<3>& dz_dy);

void se_t_forward(const TableData& table, const Input<3>& em_x, const Output<2>& out);
void se_t_grad(const TableData& table, const Input<3>& em_x, const Input<2>& dy,
               const Output<3>& dy_dem_x, const Output<3>& dy_dem);
void se_t_grad_grad(const TableData& table, const Input<3>& em_x, const Input<3>& dz_dy_dem_x,
                    const Input<3>& dz_dy_dem, const Output<2>& dz_dy);

void se_t_tebd_forward(const TableData& table, const Input<3>& em_x, const Output<4>& out);
void se_t_tebd_grad(const TableData& table, const Input<3>& em_x, const Input<4>& dy,
                    const Output<3>& dy_dem_x);
void se_t_tebd_grad_grad(const TableData& table, const Input<3>& em_x, const Input<3>& dz_dy_dem_x,
                         const Output<4>& dz_dy);

}  // namespace dptab::reference
