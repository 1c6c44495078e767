"""How is it shown? Charts, the report and the live panel."""
